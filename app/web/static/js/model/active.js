// The jobs that are still to finish, kept up to date.

import { getAll } from "../api.js";
import { fill, h } from "../dom.js";
import { moment } from "../format.js";
import { links } from "../links.js";
import { describeProgress } from "../training/job.js";
import { card } from "../ui/layout.js";
import { numberColumn, proseColumn, table, textColumn } from "../ui/table.js";

const POLL_MS = 2000;

/** Null when there are none. Otherwise `onChange` is called once, when a job comes or goes. */
export async function activeJobs(signal, onChange) {
  const jobs = await readActive(signal);
  if (!jobs.length) return null;
  const stages = new Map(jobs.map((job) => [job.id, h("span", describeProgress(job.progress))]));

  async function poll() {
    const now = await readActive(signal).catch(() => null); // the next try may fare better
    if (signal.aborted) return;
    if (now && (now.length !== stages.size || now.some(({ id }) => !stages.has(id))))
      return onChange();
    for (const job of now ?? []) fill(stages.get(job.id), describeProgress(job.progress));
    setTimeout(poll, POLL_MS);
  }

  setTimeout(poll, POLL_MS);
  const columns = [
    textColumn("Model", (job) => h("a.strong", { href: links.job(job.id) }, job.name)),
    proseColumn("Stage", (job) => stages.get(job.id)),
    numberColumn("Asked for", (job) => moment(job.created_at)),
  ];
  return card({ title: "In training" }, table("In training", columns, jobs, { step: 5 }));
}

async function readActive(signal) {
  // In the order that a job goes through, so that one which starts meanwhile is not missed.
  const queued = await getAll("jobs", { query: { status: "queued" }, signal });
  const running = await getAll("jobs", { query: { status: "running" }, signal });
  return [...running, ...queued.filter((job) => !running.some(({ id }) => id === job.id))];
}
