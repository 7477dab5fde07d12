// Boosting, one round at a time.

import { get, modelPath } from "../api.js";
import { h } from "../dom.js";
import { cell, number } from "../format.js";
import { links } from "../links.js";
import { scoresOf } from "../model/scores.js";
import { picker } from "../ui/fields.js";
import { figures } from "../ui/layout.js";
import { slot } from "../ui/loading.js";
import { notice } from "../ui/notices.js";
import { drawsStep } from "./draws.js";
import { historyCard } from "./history.js";
import { alphaStep, errorStep, weightsStep } from "./steps.js";
import { treeStep } from "./tree.js";
import { voteStep } from "./vote.js";

const FEW_ROUNDS = 5;

export async function roundsTab(model, signal, first) {
  const within = (round) => Math.min(Math.max(Math.trunc(Number(round)) || 1, 1), model.n_rounds);
  // What the user chose, which holds from round to round.
  const view = { round: within(first), tree: 1, depth: null, row: null };
  const content = slot();
  const read = (signal) =>
    get(modelPath(model, `/rounds/${view.round}`), {
      query: { tree: view.tree, depth: 1 },
      signal,
    });
  const show = () =>
    content.show(async (replaced) => roundSteps(model, await read(replaced), view, replaced));

  const controls = roundControls(model.n_rounds, (round) => {
    view.round = within(round);
    controls.set(view.round);
    history.replaceState(null, "", links.model(model, "rounds", view.round));
    show();
  });
  controls.set(view.round);

  const detail = await read(signal);
  if (detail.n_trees > 1) {
    const chooseTree = (position) => {
      view.tree = position + 1;
      show();
    };
    controls.append(picker("Tree for", model.classes.map(cell), chooseTree));
  }
  await content.show((replaced) => roundSteps(model, detail, view, replaced));
  return [controls, content, model.n_rounds > FEW_ROUNDS && historyCard(model, signal)];
}

function roundControls(nRounds, goTo) {
  const range = { min: 1, max: nRounds };
  const slider = h("input", { type: "range", ...range, "aria-label": "Slide through the rounds" });
  const entry = h("input", { type: "number", ...range, "aria-label": "Round" });
  const step = (label, by) => {
    const button = h("button", label);
    button.addEventListener(
      "click",
      () => button.ariaDisabled !== "true" && goTo(slider.valueAsNumber + by),
    );
    return button;
  };
  const [previous, next] = [step("Previous", -1), step("Next", 1)];
  slider.addEventListener("input", () => goTo(slider.value));
  entry.addEventListener("change", () => goTo(entry.value));

  const element = h(
    "div.stepper",
    h("span.row", "Round", entry, `of ${number(nRounds)}`),
    slider,
    h("span.row", previous, next),
  );
  element.set = (round) => {
    slider.value = entry.value = round;
    previous.ariaDisabled = String(round === 1);
    next.ariaDisabled = String(round === nRounds);
  };
  return element;
}

async function roundSteps(model, detail, view, signal) {
  const { trace } = detail;
  // Everything is fetched before anything is shown, so the page keeps its height between rounds.
  const [tree, vote] = await Promise.all([
    treeStep(model, detail, view, signal),
    trace && voteStep(model, detail, view, signal),
  ]);
  if (!trace) return [roundFigures(model, detail), tree, notice("plain", detail.no_trace_reason)];
  return [
    roundFigures(model, detail),
    trace.next &&
      notice(
        "plain",
        `The steps below show the first ${number(trace.rows.length)} rows and draws.`,
      ),
    h(
      "div.steps.stack",
      tree,
      errorStep(model, trace),
      alphaStep(model, trace),
      weightsStep(model, trace),
      drawsStep(trace),
      vote,
    ),
  ];
}

function roundFigures(model, detail) {
  const [{ name, format }] = scoresOf(model);
  return figures([
    [
      "Error",
      number(detail.error),
      detail.n_trees > 1 ? "the mean of this round’s trees" : "of this round’s tree",
    ],
    [
      "α",
      number(detail.alpha),
      model.params.aggregate === "majority" ? "moves the weights" : "its say in the answer",
    ],
    [`${name} so far`, format(detail.train_score), "on training rows"],
    ...(detail.test_score === null
      ? []
      : [[`${name} so far`, format(detail.test_score), "on held-out rows"]]),
  ]);
}
