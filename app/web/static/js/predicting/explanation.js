// One row's answer, and what each feature added to it.

import { h } from "../dom.js";
import { answer, cell, counted, number, percent, signedAmong } from "../format.js";
import { bars } from "../ui/bars.js";
import { ACCENT, classColour, CONTRAST } from "../ui/colours.js";
import { warnings } from "../ui/notices.js";

const TOP_CLASSES = 4;
const TOP_FEATURES = 10;

export function explainedAnswer(model, row, found) {
  const [prediction] = found.predictions;
  const [explanation] = found.explanations;
  return [
    h(
      "p.answer",

      h("span.muted", model.target),
      h("strong", answer(model, prediction)),
    ),
    warnings(found.warnings),
    model.classes && probabilityBars(model, found.probabilities[0]),
    h("div", h("h3", "Why"), h("p.muted", sumInWords(model, prediction, explanation))),
    contributionBars(row, explanation.contributions),
  ];
}

function probabilityBars(model, probabilities) {
  const items = model.classes
    .map((label, i) => ({
      label: cell(label),
      value: probabilities[i],
      colour: classColour(model, label),
    }))
    .sort((a, b) => b.value - a.value);
  return bars(items.slice(0, TOP_CLASSES), { format: percent, high: 1 });
}

function sumInWords(model, prediction, { base, score }) {
  const digits = model.classes ? 3 : 5;
  const unit = model.classes?.length === 2 ? "log-odds" : "score";
  const subject = model.classes ? `the ${unit} of ${cell(prediction)}` : "the prediction";
  return `The features take ${subject} from a base of ${number(base, digits)} to ${number(score, digits)}.`;
}

function contributionBars(row, contributions) {
  const all = Object.entries(contributions)
    .map(([label, value]) => ({ label, value, note: `= ${row[label] ?? "missing"}` }))
    .sort((a, b) => Math.abs(b.value) - Math.abs(a.value));
  const items = all.slice(0, TOP_FEATURES);
  const rest = all.slice(TOP_FEATURES);
  if (rest.length) {
    const value = rest.reduce((sum, item) => sum + item.value, 0);
    items.push({ label: counted(rest.length, "other feature"), value });
  }
  const coloured = items.map((item) => ({ ...item, colour: item.value < 0 ? CONTRAST : ACCENT }));
  const element = bars(coloured, { format: signedAmong(items.map((item) => item.value)) });
  element.ariaLabel = "Contributions";
  return element;
}
