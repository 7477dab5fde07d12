// A model's versions and aliases, and what can be done with this version.

import { getAll, modelPath, path, refOf, request } from "../api.js";
import { h, saveFile } from "../dom.js";
import { moment, number } from "../format.js";
import { go, links, refresh } from "../links.js";
import { nameInput } from "../training/options.js";
import { field, select } from "../ui/fields.js";
import { card, columns } from "../ui/layout.js";
import { action } from "../ui/loading.js";
import { numberColumn, proseColumn, table, textColumn } from "../ui/table.js";
import { headline } from "./scores.js";

export async function versionsTab(model, signal) {
  const versions = await getAll("models", { query: { name: model.name }, signal });
  return [versionsCard(model, versions), columns(aliasCard(model, versions), fileCard(model))];
}

function versionsCard(model, versions) {
  const outcome = h("div");
  const aliasButton = (alias) => {
    const onclick = action(outcome, async () => {
      if (!confirm(`Remove the alias? Calls to ${model.name}@${alias} will then fail.`)) return;
      await request("DELETE", path`models/${model.name}/aliases/${alias}`);
      refresh();
    });
    return h(
      "button.badge.accent",
      { onclick, "aria-label": `Remove the alias ${alias}` },
      `@${alias} ×`,
    );
  };
  const columns = [
    textColumn("Version", (each) => h("a.strong", { href: links.model(each) }, `v${each.version}`)),
    proseColumn("Aliases", (each) => h("div.row", each.aliases.map(aliasButton))),
    textColumn("Score", (each) => {
      const { text, rows } = headline(each);
      return [text, h("span.muted", ` on ${rows}`)];
    }),
    textColumn("Algorithm", (each) => each.params.algorithm),
    numberColumn("Depth", (each) => number(each.params.max_depth)),
    numberColumn("Rounds", (each) => number(each.n_rounds)),
    numberColumn("Trained", (each) => moment(each.created_at)),
  ];
  const mark = (each) => each.version === model.version && "chosen";
  return card({ title: "Versions" }, table("Versions", columns, versions, { mark }), outcome);
}

function aliasCard(model, versions) {
  const outcome = h("div");
  const alias = nameInput({ required: true, placeholder: "production" });
  const version = select(
    versions.map((each) => [each.version, `v${each.version}`]),
    { value: model.version },
  );
  const onsubmit = action(outcome, async () => {
    const json = { version: Number(version.value) };
    await request("PUT", path`models/${model.name}/aliases/${alias.value}`, { json });
    refresh();
  });
  return card(
    {
      title: "Promote or roll back",
      note: `Callers of ${model.name}@alias get the version that it points to.`,
    },
    h(
      "form.fields.lead",
      { onsubmit },
      field("Alias", alias),
      field("Points to", version),
      h("button", "Set alias"),
    ),
    outcome,
  );
}

function fileCard(model) {
  const outcome = h("div");
  const download = (format, label) => {
    const onclick = action(outcome, async () => {
      const response = await request("GET", modelPath(model, "/export"), { query: { format } });
      const [, name] = response.headers.get("Content-Disposition").match(/filename="(.+)"/);
      saveFile(await response.blob(), name);
    });
    return h("button", { onclick }, label);
  };
  const remove = action(outcome, async () => {
    if (!confirm(`Delete ${refOf(model)}? This cannot be undone.`)) return;
    await request("DELETE", modelPath(model));
    go(links.models);
  });
  return card(
    {
      title: "This version",
      note: "An exported model predicts without the service, and holds no training rows.",
    },
    h(
      "div.row",
      download("stumpwise", "Export model file"),
      download("onnx", "Export ONNX"),
      h("button.danger", { onclick: remove }, `Delete v${model.version}`),
    ),
    outcome,
  );
}
