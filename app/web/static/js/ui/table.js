// Tables that show a long list a part at a time.

import { fill, h } from "../dom.js";
import { cell, number } from "../format.js";
import { scroller } from "./layout.js";
import { action } from "./loading.js";

const MOST_VALUE_COLUMNS = 50;

/**
 * A column is `{title, show(item), numeric, wraps}`. `mark(item)` may give a row's CSS class.
 * When `items` are the first page of an API list, pass its `next`, and `fetchPage(cursor)`.
 */
export function table(label, columns, items, { step = 25, mark, next = null, fetchPage } = {}) {
  const waiting = [...items];
  const classOf = (column) => (column.numeric ? "numeric" : column.wraps ? "wraps" : null);
  const cellOf = (column, item) => {
    const content = column.show(item);
    const title = typeof content === "string" && content.length > 30 ? content : null;
    return h("td", { class: classOf(column), title }, content);
  };
  const row = (item) =>
    h(
      "tr",
      { class: mark?.(item) },
      columns.map((each) => cellOf(each, item)),
    );
  const head = columns.map((each) => h("th", { scope: "col", class: classOf(each) }, each.title));
  const body = h("tbody");
  const outcome = h("div");
  const more = h("button.quiet", { type: "button", onclick: action(outcome, showMore) });

  function showWaiting() {
    body.append(...waiting.splice(0, step).map(row));
    more.hidden = !waiting.length && !next;
    fill(more, next ? "Show more" : `Show more (${number(waiting.length)} left)`);
  }

  async function showMore() {
    if (!waiting.length) {
      const page = await fetchPage(next);
      waiting.push(...page.items);
      next = page.next;
    }
    showWaiting();
  }

  showWaiting();
  const element = h("table", { "aria-label": label }, h("thead", h("tr", head)), body);
  return h("div.table", scroller(label, element), more, outcome);
}

export function textColumn(title, show) {
  return { title, show };
}

export function numberColumn(title, show) {
  return { title, show, numeric: true };
}

export function proseColumn(title, show) {
  return { title, show, wraps: true };
}

/** Columns for a user's own values, which `valuesOf(item)` lists in the order of `names`. */
export function valueColumns(names, valuesOf) {
  const shown = names
    .slice(0, MOST_VALUE_COLUMNS)
    .map((name, i) => textColumn(name, (item) => cell(valuesOf(item)[i])));
  const left = names.length - shown.length;
  return left ? [...shown, textColumn(`${number(left)} more columns`, () => "…")] : shown;
}
