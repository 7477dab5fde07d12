// What each column of a table holds, and the part that it will play.

import { h } from "../dom.js";
import { cell, number, percent } from "../format.js";
import { select } from "../ui/fields.js";
import { badge } from "../ui/layout.js";
import { numberColumn, proseColumn, table, textColumn } from "../ui/table.js";

const TOP_VALUES = 4;

/** `roles` maps a column's name to "ignore", "categorical" or "weight", as the user chooses. */
export function profileTable(dataset, roles) {
  const pickers = new Map();
  const choose = (name, role) => {
    for (const [other, otherRole] of roles) {
      if (role !== "weight" || otherRole !== "weight") continue;
      roles.delete(other); // a model has one column of weights
      pickers.get(other).value = "";
    }
    roles.set(name, role);
  };
  const rolePicker = (column) => {
    const onchange = (event) => choose(column.name, event.target.value);
    const picker = select(rolesOf(column), { "aria-label": `Use of ${column.name}`, onchange });
    pickers.set(column.name, picker);
    return picker;
  };
  const columns = [
    textColumn("Column", (column) => h("strong", column.name)),
    textColumn("Type", (column) => badge(column.type)),
    proseColumn("Values", summary),
    numberColumn("Distinct", (column) =>
      column.distinct === null ? "many" : number(column.distinct),
    ),
    numberColumn("Missing", (column) => percent(column.missing / dataset.n_rows)),
    textColumn("Use", rolePicker),
  ];
  return table("Columns", columns, dataset.columns, { step: 50 });
}

function rolesOf(column) {
  const roles = [
    ["", "Automatic"],
    ["ignore", "Leave out"],
    ["categorical", "As categories"],
  ];
  return column.type === "numeric" ? [...roles, ["weight", "As row weights"]] : roles;
}

function summary(column) {
  if (column.ignored) return h("span.muted", `Left out: ${column.ignored}`);
  if (column.mean !== null) {
    return [rangeOf(column), h("span.muted", ` · mean ${number(column.mean)}`)];
  }
  if (column.min !== null) return rangeOf(column);
  const top = column.top
    .slice(0, TOP_VALUES)
    .map(({ value, count }) => `${cell(value)} (${number(count)})`);
  return top.join(", ") + (column.distinct > top.length ? ", …" : "");
}

export function rangeOf({ min, max }) {
  const show = (end) => (typeof end === "number" ? cell(Number(end.toPrecision(10))) : end);
  return `${show(min)} to ${show(max)}`;
}
