// The arithmetic of a round: its error, its α and its new weights.

import { h } from "../dom.js";
import { cell, counted, listed, number, signed } from "../format.js";
import { leavesHoldScores } from "../predicting/paths.js";
import { bar } from "../ui/bars.js";
import { ACCENT, CONTRAST, NEUTRAL } from "../ui/colours.js";
import { badge, card } from "../ui/layout.js";
import { numberColumn, table, textColumn, valueColumns } from "../ui/table.js";
import { formula } from "./formula.js";

const BY_HAND_ROWS = 12;
const LOSSES = {
  linear: "residual / largest residual",
  square: "(residual / largest residual)²",
  exponential: "1 − exp(−residual / largest residual)",
};

const rowColumn = numberColumn("Row", (row) => String(row.row));

export function errorStep(model, trace) {
  const { algorithm } = model.params;
  const isScore = algorithm === "gentle" || algorithm === "logit";
  const says = ({ output }) => {
    if (!model.classes) return number(output, 5);
    if (!isScore) return cell(output);
    const score = Number(output.toFixed(10));
    if (model.classes.length > 2) return signed(score);
    return `${signed(Math.abs(score))} for ${cell(model.classes[score > 0 ? 1 : 0])}`;
  };
  const isGraded = algorithm === "r2";
  const columns = [
    rowColumn,
    textColumn("Actual", (row) => cell(row.target)),
    textColumn("The tree says", says),
    isGraded ? residualColumn(trace) : textColumn("Verdict", verdict),
    ...valueColumns(trace.columns, (row) => row.values),
  ];
  const rows = inOrder(trace, isGraded ? residual : (row) => row.wrong);
  return card(
    { title: "Find the wrong rows", note: errorRule(model) },
    table("Rows and verdicts", columns, rows, {
      step: BY_HAND_ROWS,
      mark: (row) => !isGraded && row.wrong && "flagged",
    }),
    formula(errorSum(model, trace)),
  );
}

export function alphaStep(model, trace) {
  const note = leavesHoldScores(model)
    ? "Every tree has the same α."
    : "The smaller its error, the more a tree counts.";
  return card({ title: "Give the tree its say", note }, formula(trace.alpha_formula));
}

export function weightsStep(model, trace) {
  const high = Math.max(...trace.rows.flatMap((row) => [row.weight_before, row.weight_normalised]));
  const weight = (value, colour) => h("span.measure", number(value), bar(value, { high, colour }));
  const grew = growthIn(trace);

  const columns = [
    rowColumn,
    textColumn("Before", (row) => weight(row.weight_before, NEUTRAL)),
    // LogitBoost sets the weights afresh, so no factor leads from the old to the new.
    model.params.algorithm !== "logit" &&
      textColumn("Times", (row) =>
        row.weight_before ? `× ${number(row.weight_after / row.weight_before)}` : "–",
      ),
    textColumn("After", (row) => number(row.weight_after)),
    textColumn("Normalised", (row) => weight(row.weight_normalised, grew(row) ? CONTRAST : ACCENT)),
  ].filter(Boolean);
  const rows = inOrder(trace, (row) => row.weight_normalised);
  return card(
    {
      title: "Move the weights",
      note: "Rows that grow heavier get more of the next tree’s attention.",
    },
    formula(trace.weight_rule),
    h(
      "div.weights",
      table("Weights", columns, rows, {
        step: BY_HAND_ROWS,
        mark: (row) => grew(row) && "flagged",
      }),
    ),
    h(
      "p.muted",
      `The new weights add up to ${number(trace.weight_sum)}. Dividing by that makes them add up to 1.`,
    ),
  );
}

/** Tells whether a row's share of the weight rose, by more than rounding. */
export function growthIn({ rows }) {
  // Copies keep their weights under `textbook`, so those before need not add up to 1.
  const sum = (key) => rows.reduce((total, row) => total + row[key], 0);
  const scale = sum("weight_normalised") / sum("weight_before");
  return (row) => row.weight_normalised > row.weight_before * scale * (1 + 1e-9);
}

function verdict(row) {
  return row.wrong ? badge("wrong", "contrast") : h("span.muted", "right");
}

function residual(row) {
  return Math.abs(row.target - row.output);
}

function residualColumn({ rows }) {
  const high = Math.max(...rows.map(residual));
  return textColumn("Residual", (row) =>
    h("span.measure", number(residual(row)), bar(residual(row), { high, colour: CONTRAST })),
  );
}

/** A table that can be worked by hand keeps its order; a longer one leads with what matters. */
function inOrder({ rows }, rank) {
  return rows.length <= BY_HAND_ROWS ? rows : rows.toSorted((a, b) => rank(b) - rank(a));
}

function errorRule({ params, classes }) {
  if (params.algorithm === "r2") {
    return `Here a row is wrong by degrees. Its loss is L = ${LOSSES[params.loss]}.`;
  }
  if (params.algorithm === "rt") {
    return `A row is wrong when its relative error passes ${number(params.threshold)}.`;
  }
  if (!classes && !params.margin) return "A row is wrong unless the tree gives exactly its value.";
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
