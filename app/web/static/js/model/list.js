// The first page: the models, or a welcome while there are none.

import { get, getAll } from "../api.js";
import { h } from "../dom.js";
import { counted, moment, number } from "../format.js";
import { links } from "../links.js";
import { waysToStart } from "../training/start.js";
import { badge, pageHeading } from "../ui/layout.js";
import { loaded, slot } from "../ui/loading.js";
import { numberColumn, proseColumn, table, textColumn } from "../ui/table.js";
import { activeJobs } from "./active.js";
import { headline } from "./scores.js";

const RECENT_VERSIONS = 3;

export function modelsView(signal) {
  const content = slot();
  const show = () => content.show(() => overview(signal, show));
  show();
  return content;
}

async function overview(signal, onChange) {
  const fetchPage = (cursor) =>
    get("models", { query: { latest: true, limit: 25, cursor }, signal });
  // Jobs first, so that one which finishes meanwhile shows as a model.
  const jobs = await activeJobs(signal, onChange);
  const { items, next } = await fetchPage();
  if (!items.length) return [welcome(), jobs, waysToStart(signal)];
  const columns = [
    textColumn("Model", (model) => [
      h("a.strong", { href: links.model(model) }, model.name),
      h("small.muted", `Predicts ${model.target}`),
    ]),
    proseColumn("Versions and aliases", (model) => loaded(() => versionLinks(model, signal))),
    textColumn("Newest version", (model) => {
      const { text, rows } = headline(model);
      return [text, h("small.muted", `on ${rows}`)];
    }),
    numberColumn("Rows", (model) => number(model.n_rows)),
    numberColumn("Rounds", (model) => number(model.n_rounds)),
    numberColumn("Trained", (model) => moment(model.created_at)),
  ];
  return [
    pageHeading("Models", null, {
      actions: h("a.button.primary", { href: links.train }, "Train a model"),
    }),
    jobs,
    h("div.card", table("Models", columns, items, { next, fetchPage })),
  ];
}

function welcome() {
  document.title = "Stumpwise";
  return h(
    "header.welcome",
    h("h1", "Train a model, then see inside it"),
    h(
      "p.muted",
      "Give Stumpwise a table. It boosts small trees into a model that you can call at once, and shows the reason for every answer.",
    ),
  );
}

/** The latest few versions, and every one that has an alias. */
async function versionLinks(newest, signal) {
  const query = { name: newest.name };
  const versions = newest.version === 1 ? [newest] : await getAll("models", { query, signal });
  const shown = versions.filter((model, i) => i < RECENT_VERSIONS || model.aliases.length);
  const left = versions.length - shown.length;
  const link = (model) =>
    h(
      "a.version",
      { href: links.model(model) },
      `v${model.version}`,
      model.aliases.map((alias) => badge(`@${alias}`, "accent")),
    );
  return h(
    "div.row",
    shown.map(link),
    left > 0 && h("a", { href: links.model(newest, "versions") }, counted(left, "other")),
  );
}
