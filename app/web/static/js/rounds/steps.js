// The arithmetic of a round: its error, its α and its new weights.

import { h } from "../dom.js";
import { cell, counted, listed, number } from "../format.js";
import { bar } from "../ui/bars.js";
import { ACCENT, CONTRAST, NEUTRAL } from "../ui/colours.js";
import { badge, card } from "../ui/layout.js";
import { numberColumn, table, textColumn, valueColumns } from "../ui/table.js";

const BY_HAND_ROWS = 12;
const CONFIDENCE_RATED = ["real", "gentle", "logit"];

const rowColumn = numberColumn("Row", (row) => String(row.row));
const rowPaging = { step: BY_HAND_ROWS, mark: (row) => row.wrong && "wrong" };

export function errorStep(model, trace) {
  const { algorithm } = model.params;
  const isNumber = !model.classes || algorithm === "gentle" || algorithm === "logit";
  const verdict = (row) =>
    row.wrong ? badge(algorithm === "r2" ? "off" : "wrong", "contrast") : h("span.muted", "right");
  const columns = [
    rowColumn,
    textColumn("Verdict", verdict),
    textColumn(`Actual ${model.target}`, (row) => cell(row.target)),
    textColumn("The tree says", (row) => (isNumber ? number(row.output, 5) : cell(row.output))),
    ...valueColumns(trace.columns, (row) => row.values),
  ];
  const rows = inOrder(trace, (a, b) => b.wrong - a.wrong);
  return card(
    { title: "Find the wrong rows", note: errorRule(model) },
    table("Rows and verdicts", columns, rows, rowPaging),
    h("p.formula", errorSum(model, trace)),
  );
}

export function alphaStep(model, trace) {
  const note = CONFIDENCE_RATED.includes(model.params.algorithm)
    ? "Every tree has the same α."
    : "The smaller its error, the more a tree counts.";
  return card({ title: "Give the tree its say", note }, h("p.formula", trace.alpha_formula));
}

export function weightsStep(trace) {
  const high = Math.max(...trace.rows.flatMap((row) => [row.weight_before, row.weight_normalised]));
  const weight = (value, colour) => h("span.measure", bar(value, { high, colour }), number(value));
  const grew = (row) => row.weight_normalised > row.weight_before * (1 + 1e-9);
  const columns = [
    rowColumn,
    textColumn("Before", (row) => weight(row.weight_before, NEUTRAL)),
    numberColumn("Times", (row) =>
      row.weight_before ? `× ${number(row.weight_after / row.weight_before)}` : "–",
    ),
    numberColumn("After", (row) => number(row.weight_after)),
    textColumn("Normalised", (row) => weight(row.weight_normalised, grew(row) ? CONTRAST : ACCENT)),
  ];
  const rows = inOrder(trace, (a, b) => b.weight_normalised - a.weight_normalised);
  return card(
    {
      title: "Move the weights",
      note: "Rows that grow heavier get more of the next tree’s attention.",
    },
    h("p.formula", trace.weight_rule),
    table("Weights", columns, rows, rowPaging),
    h(
      "p.muted",
      `The new weights add up to ${number(trace.weight_sum)}. Dividing by that makes them add up to 1.`,
    ),
  );
}

/** A table that can be worked by hand keeps its order; a longer one leads with what matters. */
function inOrder({ rows }, compare) {
  return rows.length <= BY_HAND_ROWS ? rows : rows.toSorted(compare);
}

function errorRule({ params, classes }) {
  if (params.algorithm === "r2") {
    return `A row’s loss L is its residual over the largest residual (loss: ${params.loss}), so a row can be slightly off.`;
  }
  if (params.algorithm === "rt")
    return `A row is wrong when its relative error passes ${number(params.threshold)}.`;
  if (!classes) return `A row is wrong when the tree is off by more than ${number(params.margin)}.`;
  return "A row is wrong when the tree favours another class than its own.";
}

function errorSum({ params }, { wrong_rows: wrong, fitted_rows: fitted, total_error: error }) {
  if (params.algorithm === "r2") return `Error = Σ weight × L = ${number(error)}`;
  if (params.algorithm === "textbook") {
    return `Total error = ${number(wrong.length)} wrong / ${counted(fitted.length, "row")} = ${number(error)}`;
  }
  const which = wrong.length ? ` (${listed(wrong, 6)})` : "";
  return `Error = the weight of ${counted(wrong.length, "wrong row")}${which} = ${number(error)}`;
}
