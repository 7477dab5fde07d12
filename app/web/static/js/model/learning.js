// The learning curve, of a running job or of a finished model.

import { getAll, modelPath } from "../api.js";
import { h } from "../dom.js";
import { number } from "../format.js";
import { chart } from "../ui/chart.js";
import { ACCENT, NEUTRAL } from "../ui/colours.js";

export function learningFigure({ metric, rounds, train, test }) {
  const title = metric === "accuracy" ? "Accuracy" : "RMSE";
  const heldOut = test?.some((score) => score !== null);
  const series = [
    { name: "Training rows", x: rounds, y: train, colour: heldOut ? NEUTRAL : ACCENT },
  ];
  if (heldOut) series.push({ name: "Held-out rows", x: rounds, y: test, colour: ACCENT });
  return {
    label: `${title} after each round`,
    x: { title: "Round", rounds: true },
    y: { title, percent: metric === "accuracy" },
    series,
  };
}

export async function learningChart(model, signal) {
  const rounds = await getAll(modelPath(model, "/rounds"), { signal });
  const figure = learningFigure({
    metric: model.classes ? "accuracy" : "rmse",
    rounds: rounds.map((each) => each.round),
    train: rounds.map((each) => each.train_score),
    test: rounds.map((each) => each.test_score),
  });
  const measured = rounds.filter((each) => each.test_score !== null).length;
  const note = `Held-out rows are scored by a twin fitted without them, which stopped after round ${number(measured)}.`;
  return [chart(figure), measured > 0 && measured < rounds.length && h("small.muted", note)];
}
