// A form with a control for each of a model's features.

import { h } from "../dom.js";
import { rangeOf } from "../training/profile.js";
import { field, select } from "../ui/fields.js";
import { valueOf } from "./inputs.js";

const SLIDER_STEPS = 100;
const PLACEHOLDERS = {
  numeric: "Missing",
  date: "Missing, or 2024-12-31",
  time: "Missing, or 13:30",
};

/** The element's `read()` gives the row, and `write(row)` sets it. */
export function rowForm(features, onInput) {
  const controls = features.map((feature) =>
    feature.categories.length ? choice(feature) : entry(feature),
  );
  const form = h(
    "form.fields",
    { oninput: onInput, onsubmit: (event) => event.preventDefault() },
    controls.map((control) => control.element),
  );
  form.read = () =>
    Object.fromEntries(
      features.map((each, i) => [each.name, valueOf(each, controls[i].input.value)]),
    );
  form.write = (row) =>
    features.forEach((each, i) => controls[i].set(String(row[each.name] ?? "")));
  return form;
}

function choice({ name, categories }) {
  const input = select([["", "Missing"], ...categories]);
  const asWritten = h("option");
  const set = (text) => {
    asWritten.remove();
    // The API knows more spellings of a category than its name, such as 1 for true.
    if (text && !categories.includes(text)) {
      input.append(Object.assign(asWritten, { text, value: text }));
    }
    input.value = text;
  };
  return { element: field(name, input), input, set };
}

function entry({ name, type, profile }) {
  const input = h("input", { placeholder: PLACEHOLDERS[type], autocomplete: "off" });
  const hasRange = profile && profile.min !== null;
  const slider = hasRange && type === "numeric" && sliderFor(name, profile, input);
  const element = field(name, input);
  if (hasRange) input.title = `In training: ${rangeOf(profile)}`;
  if (slider) element.append(h("div.sliding", input, slider));
  const set = (text) => {
    input.value = text;
    if (slider) slider.value = text;
  };
  return { element, input, set };
}

function sliderFor(name, { min, max, top }, input) {
  const fine = 10 ** Math.floor(Math.log10((max - min) / SLIDER_STEPS));
  if (!(fine > 0 && Number.isFinite(fine))) return null;
  const isWhole = [min, max, ...top.map((each) => each.value)].every(Number.isInteger);
  const step = isWhole ? Math.max(1, fine) : fine;
  const start = Number((Math.floor(min / step) * step).toPrecision(12)); // so that values are round
  const slider = h("input", {
    type: "range",
    min: start,
    max,
    step,
    "aria-label": `Slide ${name}`,
  });
  slider.addEventListener("input", () => (input.value = slider.value));
  input.addEventListener("input", () => (slider.value = input.value));
  return slider;
}
