// Errors, warnings and remarks.

import { ApiError } from "../api.js";
import { h } from "../dom.js";

const OPEN_WARNINGS = 3;
const OPTION = /(?<=^|\s)`([a-z_]+)`(?=$|[\s.,:;])/;

export function notice(kind, ...content) {
  return h(`div.notice.${kind}`, { role: kind === "error" ? "alert" : null }, content);
}

/** What went wrong, in plain words. A request that the page itself gave up is no failure. */
export function failure(error, retry) {
  if (error.name === "AbortError") return null;
  const expected = error instanceof ApiError;
  if (!expected) console.error(error);
  return notice(
    "error",
    h("p", expected ? sentence(error.message) : `The page could not show this (${error.message}).`),
    retry && h("button", { type: "button", onclick: retry }, "Try again"),
  );
}

export function warnings(messages = []) {
  if (!messages.length) return null;
  const lines = messages.map((message) => h("p", sentence(message)));
  if (lines.length <= OPEN_WARNINGS) return notice("warning", lines);
  return notice("warning", h("details", h("summary", `${lines.length} warnings`), lines));
}

export function empty(...content) {
  return h("p.empty", content);
}

/** For what a model may simply lack, such as the rows of an imported one. The API says why. */
export function absence(error) {
  if (error.status === 404) return empty(sentence(error.message));
  throw error;
}

/** A message of the API, which puts the names of options between backticks. */
export function sentence(message) {
  return message.split(OPTION).map((part, i) => (i % 2 ? h("code", part) : part));
}
