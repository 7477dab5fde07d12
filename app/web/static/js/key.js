// The API key. It is kept for this tab alone, and is never put in an address or shown.

import { h } from "./dom.js";
import { field } from "./ui/fields.js";
import { notice } from "./ui/notices.js";

const STORED = "stumpwise-key";
let asking = null;

export function currentKey() {
  return sessionStorage.getItem(STORED);
}

export function offerToForgetKey(button) {
  const update = () => (button.hidden = !currentKey());
  addEventListener("keychange", update);
  update();
  button.addEventListener("click", () => {
    sessionStorage.removeItem(STORED);
    location.reload();
  });
}

/** Resolves to whether a key was given. Requests that are refused together share one dialog. */
export function askForKey(complaint) {
  asking ??= new Promise((resolve) => showDialog(complaint, resolve)).finally(
    () => (asking = null),
  );
  return asking;
}

function showDialog(complaint, resolve) {
  const input = h("input", {
    type: "password",
    required: true,
    pattern: "[ -~]+", // what a header can carry
    autocomplete: "current-password",
  });
  const keep = () => {
    sessionStorage.setItem(STORED, input.value.trim());
    dispatchEvent(new Event("keychange"));
  };
  const dialog = h(
    "dialog",
    { "aria-label": "API key" },
    h(
      "form.stack",
      { method: "dialog", onsubmit: keep },
      h("h2", "This service needs a key"),
      complaint && notice("error", complaint),
      field("API key", input, "The value of STUMPWISE_API_KEY. It is kept until this tab closes."),
      h("button.primary", { value: "given" }, "Continue"),
    ),
  );
  dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue === "given");
  });
  document.body.append(dialog);
  dialog.showModal();
}
