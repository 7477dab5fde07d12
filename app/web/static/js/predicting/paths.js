// One row's way through the trees.

import { modelPath, post } from "../api.js";
import { h } from "../dom.js";
import { answer, cell, number, percent, signed } from "../format.js";
import { chart } from "../ui/chart.js";
import { numberColumn, proseColumn, table, textColumn } from "../ui/table.js";

export function readPaths(model, row, query, signal) {
  return post(modelPath(model, "/paths"), { json: { row }, query, signal });
}

/** Whether a leaf says how sure it is, where other algorithms' leaves only vote. */
export function leavesHoldScores(model) {
  return ["real", "gentle", "logit"].includes(model.params.algorithm);
}

/** `paging` is as for `table`. */
export function votesTable(model, rounds, paging) {
  const soFar = ({ prediction, probabilities }) =>
    answer(model, prediction) + (probabilities ? ` (${percent(Math.max(...probabilities))})` : "");
  const perClass = rounds.some((round) => round.trees.length > 1);
  const columns = [
    numberColumn("Round", (round) => number(round.round)),
    textColumn(perClass ? "The leading class’s tree" : "The tree says", (round) => verdict(model, leadingTree(round))),
    textColumn("α", (round) => number(round.alpha)),
    textColumn("Answer so far", soFar),
    proseColumn("Path", (round) => conditions(leadingTree(round))),
  ];
  return table("Votes", columns, rounds, paging);
}

export function stagesChart(model, { stages, prediction }) {
  const title = model.classes ? `Probability of ${cell(prediction)}` : "Prediction";
  return chart({
    label: `${title} after each round`,
    x: { title: "Round", rounds: true },
    y: { title, percent: Boolean(model.classes) },
    series: [{ x: stages.rounds, y: stages.probabilities ?? stages.predictions }],
  });
}

/** Where a round has a tree for each class: that of the class in the lead. */
function leadingTree({ trees, prediction }) {
  return trees.find((tree) => tree.for_class === prediction) ?? trees[0];
}

function verdict(model, { for_class: forClass, vote, value }) {
  return leavesHoldScores(model)
    ? `${signed(Number(value.toFixed(10)))} for ${cell(forClass ?? vote)}`
    : answer(model, vote);
}

function conditions({ steps }) {
  const step = ({ condition }, i) => [
    h("span.condition", i > 0 && h("span.muted", "→ "), condition),
    " ",
  ];
  return steps.length ? steps.map(step) : "A lone leaf";
}
