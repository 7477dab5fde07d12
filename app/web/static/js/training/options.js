// The controls for training options. Each is named as in the API, which checks the values.

import { h } from "../dom.js";
import { checkbox, field, select } from "../ui/fields.js";

const AUTOMATIC = "Automatic";

export const TASKS = [
  ["", "Tell from its values"],
  ["classification", "Classes (classification)"],
  ["regression", "A quantity (regression)"],
];

const ALGORITHMS = [
  ["samme", "samme: discrete votes"],
  ["real", "real: class probabilities"],
  ["gentle", "gentle: least squares"],
  ["logit", "logit: LogitBoost"],
  ["r2", "r2: for quantities"],
  ["rt", "rt: for quantities"],
  ["textbook", "textbook: as by hand"],
];

/** For the name of a model or an alias. */
export function nameInput(attributes) {
  return h("input", {
    pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]{0,99}",
    title: "Up to 100 letters, digits, dots, dashes and underscores, the first a letter or digit.",
    autocomplete: "off",
    spellcheck: "false",
    ...attributes,
  });
}

export function learningFields() {
  const choice = (label, name, options, blank = AUTOMATIC) =>
    field(label, select([["", blank], ...options], { name }), name);
  const amount = (label, name, { step = 1, placeholder = AUTOMATIC } = {}) =>
    field(label, h("input", { type: "number", min: 0, name, step, placeholder }), name);
  return [
    h(
      "div.fields",
      choice("Algorithm", "algorithm", ALGORITHMS),
      amount("Rounds", "n_estimators"),
      amount("Tree depth", "max_depth"),
      amount("Learning rate", "learning_rate", { step: "any" }),
      amount("Fewest rows in a leaf", "min_samples_leaf"),
      choice("Sampling", "sampling", ["reweight", "resample", "undersample"]),
      choice("Class weights", "class_weight", ["balanced"], "None"),
      amount("Margin, for textbook", "margin", { step: "any" }),
      amount("Share held out", "test_fraction", { step: "any" }),
      amount("Time limit in seconds", "max_seconds", { step: "any", placeholder: "None" }),
    ),
    checkbox("Also measure a constant guess, one tree and a random forest", {
      name: "baselines",
      value: "true",
    }),
  ];
}
