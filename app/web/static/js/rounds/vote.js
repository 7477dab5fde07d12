// How the trees so far answer for one of the round's rows.

import { h } from "../dom.js";
import { answer, cell, number } from "../format.js";
import { readPaths, votesTable } from "../predicting/paths.js";
import { picker } from "../ui/fields.js";
import { card } from "../ui/layout.js";
import { slot } from "../ui/loading.js";

const SHOWN_ROUNDS = 5;
const RULES = {
  majority: "Each tree has one vote, and the class with the most wins.",
  weighted: "Each tree’s output counts α times, and the class with the largest sum wins.",
  mean: "The answer is the mean of the trees’ outputs, weighted by α.",
  median:
    "Sort the trees’ outputs. The answer is the first at which their α add up to half of all.",
};

export async function voteStep(model, { round, trace }, view, signal) {
  // A trace gives a date by its parts, from which no row can be sent.
  if (model.features.some(({ type }) => type === "date")) return null;
  const rows = [...new Map(trace.rows.map((row) => [row.row, row])).values()].sort(
    (a, b) => a.row - b.row,
  );
  const content = slot();
  const show = (row) => content.show(() => votesFor(model, round, trace.columns, row, signal));
  const first =
    rows.find((row) => row.row === view.row) ?? rows.find((row) => row.wrong) ?? rows[0];
  const choose = (position) => {
    view.row = rows[position].row;
    show(rows[position]);
  };
  await show(first);
  return card(
    {
      title: "Combine the trees so far",
      note: RULES[model.params.aggregate],
      actions: picker(
        "For row",
        rows.map((row) => row.row),
        choose,
        rows.indexOf(first),
      ),
    },
    content,
  );
}

async function votesFor(model, round, names, row, signal) {
  const record = Object.fromEntries(names.map((name, i) => [name, row.values[i]]));
  const limit = Math.min(round, SHOWN_ROUNDS);
  const { items } = await readPaths(model, record, { limit, cursor: round - limit }, signal);
  const { prediction } = items.at(-1);
  const sum =
    model.params.aggregate === "mean" && round > 1 && items.length === round
      ? `${weightedMean(items)} = `
      : "";
  return [
    votesTable(
      model,
      items.map((item) => ({ ...item, probabilities: null })),
    ),
    h(
      "p.formula",
      `Answer = ${sum}${answer(model, prediction)}`,
      h("span.muted", ` (actual: ${cell(row.target)})`),
    ),
  ];
}

function weightedMean(rounds) {
  const terms = rounds.map(({ alpha, trees }) => `${number(alpha)} × ${number(trees[0].vote, 5)}`);
  return `(${terms.join(" + ")}) / (${rounds.map(({ alpha }) => number(alpha)).join(" + ")})`;
}
