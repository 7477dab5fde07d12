// Where a model goes wrong.

import { get, modelPath } from "../api.js";
import { h } from "../dom.js";
import { answer, number, percent } from "../format.js";
import { classSwatch } from "../ui/colours.js";
import { badge, card } from "../ui/layout.js";
import { loaded } from "../ui/loading.js";
import { absence } from "../ui/notices.js";
import { numberColumn, table, textColumn, valueColumns } from "../ui/table.js";
import { diagnosticCards, withDiagnostics } from "./diagnostics.js";
import { bestEvidence } from "./scores.js";

export function errorsTab(model, signal) {
  return [
    withDiagnostics(model, signal, diagnosticCards),
    hardestCard(model, signal),
    model.classes && classesCard(model),
  ];
}

function hardestCard(model, signal) {
  const fetchPage = (cursor) =>
    get(modelPath(model, "/hardest"), { query: { limit: 10, cursor }, signal });
  const show = ({ items, next, columns: names }) => {
    const columns = [
      numberColumn("Row", (item) => String(item.row)),
      numberColumn("Weight", (item) => `${number(item.hardness, 3)}×`),
      textColumn("Actual", (item) => h("strong", answer(model, item.target))),
      textColumn("Predicted", (item) => {
        const text = answer(model, item.prediction);
        return model.classes && item.prediction !== item.target ? badge(text, "contrast") : text;
      }),
      ...valueColumns(names, (item) => item.values),
    ];

    return table("Hardest rows", columns, items, { next, fetchPage });
  };
  return card(
    {
      title: "Hardest rows",
      note: "Boosting weighted these most, and such rows are often mislabelled. Rows are numbered as in your file. A weight of 3× is, on average, three times what the row began with.",
    },
    loaded(() => fetchPage().then(show, absence)),
  );
}

function classesCard(model) {
  const { metrics, rows } = bestEvidence(model);
  const columns = [
    textColumn("Class", (scores) => classSwatch(model, scores.label)),
    numberColumn("Precision", (scores) => percent(scores.precision)),
    numberColumn("Recall", (scores) => percent(scores.recall)),
    numberColumn("F1", (scores) => percent(scores.f1)),
    numberColumn("Rows", (scores) => number(scores.support)),
  ];
  const weakestFirst = metrics.per_class.toSorted((a, b) => (a.f1 ?? 1) - (b.f1 ?? 1));
  return card(
    { title: "Each class", note: `On ${rows}, the weakest first.` },
    table("Each class", columns, weakestFirst, { step: 10 }),
  );
}
