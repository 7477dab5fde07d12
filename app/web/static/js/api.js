// Calls to the public API. Paths are relative, so the page also works behind a proxy's prefix.

import { askForKey, currentKey } from "./key.js";

/** An error whose message is fit to show. */
export class ApiError extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

/** A template tag that encodes what is put into a path. */
export function path(parts, ...values) {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

export function refOf(model) {
  return `${model.name}:${model.version}`;
}

export function modelPath(model, rest = "") {
  return path`models/${refOf(model)}` + rest;
}

/** The successful response. When the service wants a key, this asks for one and tries again. */
export async function request(method, url, options = {}) {
  const key = currentKey();
  const response = await send(method, url, key, options);
  if (response.ok) return response;
  const detail = await detailOf(response);
  if (response.status !== 401 && !(response.status === 403 && key)) {
    throw new ApiError(detail, response.status);
  }
  const complaint = key && (response.status === 401 ? "That key is not valid." : detail);
  if (key !== currentKey() || (await askForKey(complaint))) return request(method, url, options);
  throw new ApiError("This service needs a key. Try again to enter it.", response.status);
}

export async function get(url, options) {
  return parse(await (await request("GET", url, options)).text());
}

export async function post(url, options) {
  return parse(await (await request("POST", url, options)).text());
}

/** Every item of a paged list. */
export async function getAll(url, { query, signal } = {}) {
  const items = [];
  let cursor = null;
  do {
    const page = await get(url, { query: { ...query, limit: 1000, cursor }, signal });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}

/** The data of server-sent events. EventSource will not do, since it cannot send the key. */
export async function* events(url, signal) {
  const response = await request("GET", url, { signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done;) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    for (const line of lines) if (line.startsWith("data:")) yield parse(line.slice(5));
  }
}

async function send(method, url, key, { query = {}, json, file, accept, signal }) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined);
  const address = given.length ? `${url}?${new URLSearchParams(given)}` : url;
  const headers = new Headers();
  if (key) headers.set("Authorization", `Bearer ${key}`);
  if (accept) headers.set("Accept", accept);
  let body;
  if (file) {
    body = new FormData();
    body.set("file", file);
  } else if (json) {
    body = JSON.stringify(json);
    headers.set("Content-Type", "application/json");
  }
  try {
    return await fetch(address, { method, headers, body, signal });
  } catch {
    signal?.throwIfAborted();
    const also = file ? ", and that the file is within its size limit" : "";
    throw new ApiError(`The service did not answer. Check that it is running${also}.`);
  }
}

async function detailOf(response) {
  const problem = await response.json().catch(() => null); // a proxy may answer in HTML
  return problem?.detail ?? `The service answered with the status ${response.status}.`;
}

/**
 * Numbers that JavaScript would change stay as text: long whole ones, such as ids used as classes,
 * and a `max_features` of 1.0, which means every feature where 1 means one.
 */
function parse(text) {
  if (!/[[:,]-?\d{16,}[,\]}]|"max_features":1\.0/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (name, value, { source } = {}) => {
    const isRounded = !Number.isSafeInteger(value) && /^-?\d+$/.test(source);
    return isRounded || (name === "max_features" && source === "1.0") ? source : value;
  });
}
