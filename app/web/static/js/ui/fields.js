// Form controls.

import { h } from "../dom.js";

let nFields = 0;

export function field(label, control, hint) {
  control.id = `field-${++nFields}`;
  const hintId = `${control.id}-hint`;
  if (hint) control.setAttribute("aria-describedby", hintId);
  return h(
    "div.field",
    h("label", { for: control.id }, label),
    control,
    hint && h("small.muted", { id: hintId }, hint),
  );
}

function inlineField(label, control) {
  const element = field(label, control);
  element.classList.add("inline");
  return element;
}

/** Each option is its own text, or `[value, text]`. */
export function select(options, { value, ...attributes } = {}) {
  const option = (each) => {
    const [own, text] = Array.isArray(each) ? each : [each, each];
    return h("option", { value: String(own), selected: own === value }, String(text));
  };
  return h("select", attributes, options.map(option));
}

/** A choice among `labels`, which hands the chosen one's position to `onChoice`. */
export function picker(label, labels, onChoice, value = 0) {
  const onchange = (event) => onChoice(Number(event.target.value));
  return inlineField(label, select([...labels.entries()], { value, onchange }));
}

export function checkbox(label, attributes) {
  return h("label.check", h("input", { type: "checkbox", ...attributes }), label);
}

/** The named controls of a form that are filled in, as text. */
export function filledIn(form) {
  return Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== ""));
}
