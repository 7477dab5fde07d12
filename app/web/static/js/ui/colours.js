// Colours that carry meaning, as CSS values.

import { h } from "../dom.js";
import { cell } from "../format.js";

export const ACCENT = "var(--accent)";
export const CONTRAST = "var(--contrast)";
export const NEUTRAL = "var(--neutral)";

const FIRST_HUES = [215, 28, 160, 285];
const GOLDEN_ANGLE = 137.5;

/** The hue that the API's pictures of trees give a class. */
export function classColour(model, label) {
  const code = model.classes.indexOf(label);
  const hue = FIRST_HUES[code] ?? (GOLDEN_ANGLE * (code + 1)) % 360;
  return `light-dark(hsl(${hue} 65% 45%), hsl(${hue} 62% 63%))`;
}

export function swatch(colour, text) {
  return h("span.swatch", { style: { "--colour": colour } }, text);
}

export function classSwatch(model, label) {
  return swatch(classColour(model, label), cell(label));
}

export function legend(series) {
  return h(
    "div.legend",
    series.map(({ colour, name }) => swatch(colour, name)),
  );
}

/** A CSS colour as `rgb(…)` under the present theme, for a library that knows no variables. */
export function resolved(colour) {
  const probe = document.body.appendChild(h("span", { style: { color: colour } }));
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}
