// How a model was made.

import { get, modelPath } from "../api.js";
import { h } from "../dom.js";
import { bytes, moment, number } from "../format.js";
import { links } from "../links.js";
import { badge, card, columns, facts } from "../ui/layout.js";
import { slot } from "../ui/loading.js";
import { absence } from "../ui/notices.js";
import { proseColumn, table, textColumn } from "../ui/table.js";
import { scoreColumns } from "./scores.js";

const STOP_REASONS = {
  n_estimators: "Every round that was asked for ran.",
  best_validation: "More rounds did not help on validation rows.",
  perfect_fit: "A tree made no error.",
  no_better_than_chance: "The next tree was no better than chance.",
  max_seconds: "The time limit was reached.",
};
const BASELINES = {
  constant: "A constant guess",
  tree: "One tree",
  random_forest: "A random forest",
  boosted: "This model",
};

export function detailsTab(model, signal) {
  const options = givenOptions(model.params).map(([name, value]) => [h("code", name), value]);
  return [
    columns(
      card({ title: "Training" }, trainingFacts(model)),
      card({ title: "Options", note: "Every value that training used." }, facts(options)),
    ),
    model.search && searchCard(model.search),
    model.metrics.test && baselinesCard(model, signal),
    columnsCard(model),
  ];
}

function givenOptions(params) {
  const show = (value) =>
    typeof value === "object"
      ? JSON.stringify(value)
      : typeof value === "number" && !Number.isInteger(value)
        ? number(value)
        : String(value);
  return Object.entries(params)
    .filter(([, value]) => value !== null)
    .map(([name, value]) => [name, show(value)]);
}

function trainingFacts(model) {
  const items = [
    ["Finished", moment(model.created_at)],
    model.training_seconds !== null && ["Took", `${number(model.training_seconds, 2)} s`],
    ["Rounds", number(model.n_rounds)],
    ["Why it stopped", STOP_REASONS[model.stop_reason] ?? model.stop_reason],
    model.continues && ["Continues", model.continues],
    model.classes && [
      "Probabilities",
      model.calibrated ? "Calibrated on validation rows" : "Not calibrated",
    ],
    ["Size", bytes(model.size_bytes)],
    [
      "Table",
      model.dataset
        ? h("a", { href: links.dataset(model.dataset) }, "See it, or train on it again")
        : "Not stored",
    ],
  ];
  return facts(items.filter(Boolean));
}

function searchCard({ trials, reason, validation, metric }) {
  const tried = trials.map((trial) => new Map(givenOptions(trial.params)));
  const varies = (name) => tried.some((options) => options.get(name) !== tried[0].get(name));
  const names = [...new Set(tried.flatMap((options) => [...options.keys()]))].filter(varies);
  const columns = [
    textColumn(metric, (i) => number(trials[i].loss)),
    textColumn("Outcome", (i) => trials[i].outcome),
    ...names.map((name) => textColumn(name, (i) => tried[i].get(name) ?? "–")),
  ];
  return card(
    { title: "What was tried", note: `${reason} Validation: ${validation}.` },
    table("What was tried", columns, [...trials.keys()], {
      step: 10,
      mark: (i) => i === 0 && "chosen",
    }),
  );
}

/** Asked for on a click, since only a model that was trained with `baselines` has any. */
function baselinesCard(model, signal) {
  const content = slot();
  const columns = [textColumn("Model", (item) => BASELINES[item.name]), ...scoreColumns(model)];
  const mark = (item) => item.name === "boosted" && "chosen";
  const load = () =>
    get(modelPath(model, "/baselines"), { signal }).then(
      ({ items }) => table("Simpler models", columns, items, { mark }),
      absence,
    );
  const actions = h("button", { onclick: () => content.show(load) }, "Show baselines");
  return card(
    { title: "Simpler models", note: "Fitted and measured on the same rows.", actions },
    content,
  );
}

function columnsCard({ features, ignored }) {
  const columns = [
    textColumn("Column", (column) => column.name),
    proseColumn("Read as", ({ type, reason }) =>
      type ? badge(type) : h("span.muted", `Left out: ${reason}`),
    ),
  ];
  return card(
    { title: "Columns" },
    table("Columns", columns, [...ignored, ...features], { step: 10 }),
  );
}
