// Where training starts: a file, an example, or a table that is already stored.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { bytes, moment, number } from "../format.js";
import { go, links } from "../links.js";
import { dropZone } from "../ui/drop.js";
import { card, pageHeading } from "../ui/layout.js";
import { loaded } from "../ui/loading.js";
import { numberColumn, table, textColumn } from "../ui/table.js";
import { examples } from "./examples.js";

export function startView(signal) {
  return [
    pageHeading(
      "Train a model",
      "Give a table with one column to predict. Stumpwise works out the rest.",
    ),
    waysToStart(signal),
  ];
}

export function waysToStart(signal) {
  const upload = async (file, query, replaced) => {
    const either = AbortSignal.any([signal, replaced]);
    const dataset = await post("datasets", { file, query, signal: either });
    go(links.dataset(dataset.id));
  };
  return [
    dropZone("Drop a table here, or choose a file", upload),
    examples(signal),
    loaded(() => storedTables(signal)),
  ];
}

async function storedTables(signal) {
  const fetchPage = (cursor) => get("datasets", { query: { limit: 10, cursor }, signal });
  const { items, next } = await fetchPage();
  if (!items.length) return null;
  const columns = [
    textColumn("Table", ({ id, name }) =>
      h("a", { href: links.dataset(id) }, name ?? "Rows sent as JSON"),
    ),
    numberColumn("Rows", (dataset) => number(dataset.n_rows)),
    numberColumn("Columns", (dataset) => number(dataset.n_columns)),
    numberColumn("Size", (dataset) => bytes(dataset.size_bytes)),
    numberColumn("Stored", (dataset) => moment(dataset.created_at)),
  ];
  return card(
    { title: "Stored tables", note: "Train on one again, without another upload." },
    table("Stored tables", columns, items, { next, fetchPage }),
  );
}
