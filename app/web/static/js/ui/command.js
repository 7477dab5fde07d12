// A curl line to copy.

import { refOf } from "../api.js";
import { fill, h } from "../dom.js";
import { currentKey } from "../key.js";
import { scroller } from "./layout.js";

export function predictCommand(model, row) {
  const pairs = Object.entries(row).map((pair) =>
    pair.map((part) => JSON.stringify(part)).join(": "),
  );
  const body = `{"model": "${refOf(model)}", "rows": [{${pairs.join(", ")}}]}`;
  const command = [
    `curl ${quoted(new URL("predict", location.href).href)}`,
    currentKey() && '-H "Authorization: Bearer $STUMPWISE_API_KEY"',
    "-H 'Content-Type: application/json'",
    `-d ${quoted(body)}`,
  ];
  return copyable(command.filter(Boolean).join(" \\\n  "));
}

/** Within single quotes a POSIX shell gives no character a meaning, but for the quote itself. */
function quoted(text) {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

function copyable(text) {
  const code = h("code", text);
  const button = h("button", { type: "button", "aria-live": "polite" }, "Copy");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text);
      fill(button, "Copied");
    } catch {
      getSelection().selectAllChildren(code); // plain HTTP has no clipboard, except on localhost
      fill(button, "Press Ctrl+C");
    }
    setTimeout(() => fill(button, "Copy"), 2000);
  });
  return h("div.command", scroller("Command", h("pre", code)), button);
}
