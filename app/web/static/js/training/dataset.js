// A stored table: its profile, and the form that trains on it.

import { get, path, post, request } from "../api.js";
import { h } from "../dom.js";
import { counted } from "../format.js";
import { go, links } from "../links.js";
import { field, filledIn, select } from "../ui/fields.js";
import { card, disclosure, pageHeading } from "../ui/layout.js";
import { action } from "../ui/loading.js";
import { warnings } from "../ui/notices.js";
import { table, valueColumns } from "../ui/table.js";
import { learningFields, nameInput, TASKS } from "./options.js";
import { profileTable } from "./profile.js";

export async function datasetView(signal, id) {
  const dataset = await get(path`datasets/${id}`, { signal });
  const names = dataset.columns.map((column) => column.name);
  const roles = new Map();
  const outcome = h("div");
  const remove = action(outcome, async () => {
    if (!confirm("Delete this table? Models that were trained on it go on predicting.")) return;
    await request("DELETE", path`datasets/${id}`);
    go(links.train);
  });
  const size = `${counted(dataset.n_rows, "row")} · ${counted(dataset.n_columns, "column")}`;
  return [
    pageHeading(dataset.name ?? "Rows sent as JSON", size, {
      actions: h("button.danger", { onclick: remove }, "Delete table"),
    }),
    outcome,
    warnings(dataset.warnings),
    trainingForm(dataset, roles, signal),
    card({ title: "Columns", note: "As training will read them." }, profileTable(dataset, roles)),
    card(
      { title: "First rows" },
      table(
        "First rows",
        valueColumns(names, (row) => row),
        dataset.head,
      ),
    ),
  ];
}

function trainingForm(dataset, roles, signal) {
  const names = dataset.columns.map((column) => column.name);
  const target = select([["", "Choose a column"], ...names], { required: true });
  const outcome = h("div");
  const form = h(
    "form.stack",
    h(
      "div.fields.lead",
      field("Column to predict", target),
      field("It holds", select(TASKS, { name: "task" })),
      field("Model name", nameInput({ name: "name", value: suggestedName(dataset.name) })),
      h("button.primary", "Train"),
    ),
    disclosure("Learning options", learningFields()),
    outcome,
  );
  const train = async () => {
    const withRole = (role) =>
      names.filter((name) => name !== target.value && roles.get(name) === role);
    // Column names go as JSON, since in a query a comma would part them.
    const json = {
      dataset: dataset.id,
      target: target.value,
      ignore: withRole("ignore"),
      categorical: withRole("categorical"),
      weight: withRole("weight")[0],
    };
    const job = await post("train", { json, query: { ...filledIn(form), wait: 0 } });
    if (!signal.aborted) go(links.job(job.id));
  };
  form.addEventListener("submit", action(outcome, train));
  return card(
    { title: "Train a model", note: "A name that is in use gets its next version." },
    form,
  );
}

function suggestedName(filename) {
  const words = (filename ?? "").split(".")[0].match(/[A-Za-z0-9][\w-]*/g) ?? [];
  return words.join("-").slice(0, 100);
}
