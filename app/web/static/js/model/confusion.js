// Which classes are taken for which.

import { h } from "../dom.js";
import { cell, counted, number } from "../format.js";
import { scroller } from "../ui/layout.js";
import { empty } from "../ui/notices.js";
import { numberColumn, table, textColumn } from "../ui/table.js";

const ROOMY_CLASSES = 8;
const MOST_CLASSES = 40;
const UPRIGHT_CHARACTERS = 3;

export function confusion(classes, matrix) {
  const names = classes.map(cell);
  return names.length > MOST_CLASSES ? commonestMistakes(names, matrix) : grid(names, matrix);
}

function grid(names, matrix) {
  const heading = (scope) => (name) => h("th", { scope, title: name }, h("span", name));
  const row = (counts, actual) => {
    const total = counts.reduce((sum, count) => sum + count, 0);
    const square = (count, predicted) =>
      h(
        "td",
        {
          class: !count ? "none" : predicted === actual ? "right" : "wrong",
          // The root keeps a few mistakes visible beside many right answers.
          style: { "--strength": Math.sqrt(count / (total || 1)) },
          title: `${counted(count, "row")} of ${names[actual]} predicted as ${names[predicted]}`,
        },
        number(count),
      );
    return h("tr", heading("row")(names[actual]), counts.map(square));
  };
  const element = h(
    "table.matrix",
    { style: { "--classes": names.length } },
    h("caption.muted", "Actual class by row, predicted class by column"),
    h("thead", h("tr", h("td"), names.map(heading("col")))),
    h("tbody", matrix.map(row)),
  );
  const dense = names.length > ROOMY_CLASSES;
  element.classList.toggle("dense", dense);
  element.classList.toggle(
    "turned",
    dense && names.some((name) => name.length > UPRIGHT_CHARACTERS),
  );
  return scroller("Confusion matrix", element);
}

function commonestMistakes(names, matrix) {
  const mistakes = [];
  matrix.forEach((counts, actual) =>
    counts.forEach((count, predicted) => {
      if (count && actual !== predicted) mistakes.push({ actual, predicted, count });
    }),
  );
  if (!mistakes.length) return empty("No row was given the wrong class.");
  const columns = [
    textColumn("Actual", (mistake) => names[mistake.actual]),
    textColumn("Predicted", (mistake) => names[mistake.predicted]),
    numberColumn("Rows", (mistake) => number(mistake.count)),
  ];
  mistakes.sort((a, b) => b.count - a.count);
  return table("The commonest mistakes", columns, mistakes, { step: 10 });
}
