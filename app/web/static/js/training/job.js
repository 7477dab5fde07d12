// A training job, live. When it succeeds, the page moves on to its model.

import { ApiError, events, get, path, post } from "../api.js";
import { fill, h } from "../dom.js";
import { number } from "../format.js";
import { links } from "../links.js";
import { learningFigure } from "../model/learning.js";
import { chart } from "../ui/chart.js";
import { card, pageHeading } from "../ui/layout.js";
import { action } from "../ui/loading.js";
import { empty, failure, notice, sentence } from "../ui/notices.js";

const RECONNECT_MS = 1000;
const BY_HAND_ROWS = 20;
const STAGES = {
  queued: "Waiting for a training process",
  loading: "Reading the table",
  search: "Choosing the options",
  test: "Fitting without the held-out rows, to measure the model",
  final: "Fitting on every row",
  saving: "Saving the model",
  done: "Done",
};

export function describeProgress({ stage, done, total }) {
  const unit = stage === "search" ? "step" : "round";
  return STAGES[stage] + (total ? `: ${unit} ${number(done)} of ${number(total)}` : "");
}

export async function jobView(signal, id) {
  const job = await get(path`jobs/${id}`, { signal });
  const outcome = h("div");
  const stop = async () => show(await post(path`jobs/${id}/cancel`));
  const cancel = h("button.danger", { onclick: action(outcome, stop) }, "Cancel training");
  const status = h("p");
  const meter = h("progress", { "aria-label": "Progress" });
  const state = h(
    "div.stack.tight",
    status,
    meter,
    h("small.muted", "Training goes on if you leave this page."),
  );
  const curve = h("div", empty("The curve starts with the first round."));
  const curveCard = card(
    { title: "Learning curve", note: "Measured on a sample of the rows." },
    curve,
  );
  let plot = null;
  let ended = false;

  function show(now) {
    if (ended || signal.aborted) return;
    ended = !["queued", "running"].includes(now.status);
    const { progress } = now;
    if (now.model) return location.replace(firstLook(now.model));
    if (progress.curve?.rounds.length) {
      if (plot) plot.update(learningFigure(progress.curve));
      else fill(curve, (plot = chart(learningFigure(progress.curve))));
    }
    if (ended) {
      cancel.hidden = true;
      curveCard.hidden = !plot;
      fill(state, ending(now));
      return;
    }
    fill(status, describeProgress(progress));
    if (progress.total) meter.value = progress.done / progress.total;
    else meter.removeAttribute("value");
  }

  show(job);
  follow(id, signal, () => ended, show, outcome);
  return [
    pageHeading(`Training ${job.name}`, null, {
      actions: cancel,
    }),
    outcome,
    state,
    curveCard,
  ];
}

/** The stream ends when a server restarts, but the job lives on: so connect again. */
async function follow(id, signal, hasEnded, show, outcome) {
  while (!hasEnded() && !signal.aborted) {
    try {
      let first = true;
      for await (const job of events(path`jobs/${id}/events`, signal)) {
        if (first) fill(outcome);
        first = false;
        show(job);
      }
    } catch (error) {
      if (error instanceof ApiError && error.status >= 400 && error.status < 500) {
        return fill(
          outcome,
          failure(error, () => location.reload()),
        );
      }
      fill(outcome, notice("warning", "The connection was lost. Trying again…"));
    }
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}

/** A table small enough to work by hand is there to be stepped through. */
function firstLook(model) {
  return model.n_rows <= BY_HAND_ROWS ? links.model(model, "rounds") : links.model(model);
}

function ending(job) {
  const back = job.dataset
    ? h("a.button", { href: links.dataset(job.dataset) }, "Back to the table")
    : h("a.button", { href: links.train }, "Start again");
  if (job.status === "failed") return notice("error", h("p", sentence(job.error)), back);
  const text =
    job.status === "cancelled"
      ? "Training was cancelled, and made no model."
      : "Training succeeded, but its model has since been deleted.";
  return notice("plain", h("p", text), back);
}
