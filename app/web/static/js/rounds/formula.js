// A line of arithmetic.

import { h } from "../dom.js";

const EXPONENT = /\^(−?α|\((?:[^()]|\([^()]*\))*\))/;

/** What follows a ^ is raised. */
export function formula(text) {
  const raised = (exponent) => h("sup", exponent.replace(/^\((.*)\)$/, "$1"));
  return h(
    "p.formula",
    text.split(EXPONENT).map((part, i) => (i % 2 ? raised(part) : part)),
  );
}
