// The first page: the models, or a welcome while there are none.

import { get, getAll } from "../api.js";
import { h } from "../dom.js";
import { counted, moment, number } from "../format.js";
import { links } from "../links.js";
import { describeProgress } from "../training/job.js";
import { waysToStart } from "../training/start.js";
import { badge, card, pageHeading } from "../ui/layout.js";
import { loaded } from "../ui/loading.js";
import { numberColumn, proseColumn, table, textColumn } from "../ui/table.js";
import { headline } from "./scores.js";

const RECENT_VERSIONS = 3;

export async function modelsView(signal) {
  const fetchPage = (cursor) =>
    get("models", { query: { latest: true, limit: 25, cursor }, signal });
  const [{ items, next }, jobs] = await Promise.all([fetchPage(), activeJobs(signal)]);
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

async function activeJobs(signal) {
  const lists = ["running", "queued"].map((status) =>
    getAll("jobs", { query: { status }, signal }),
  );
  const jobs = (await Promise.all(lists)).flat();
  if (!jobs.length) return null;
  const columns = [
    textColumn("Model", (job) => h("a.strong", { href: links.job(job.id) }, job.name)),
    proseColumn("Stage", (job) => describeProgress(job.progress)),
    numberColumn("Asked for", (job) => moment(job.created_at)),
  ];
  return card({ title: "In training" }, table("In training", columns, jobs, { step: 5 }));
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
