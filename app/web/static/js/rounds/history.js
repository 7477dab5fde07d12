// Every round's error and α at a glance.

import { getAll, modelPath } from "../api.js";
import { h } from "../dom.js";
import { chart } from "../ui/chart.js";
import { card } from "../ui/layout.js";
import { loaded } from "../ui/loading.js";

export function historyCard(model, signal) {
  const charts = async () => {
    const rounds = await getAll(modelPath(model, "/rounds"), { signal });
    const plot = (title, key) =>
      chart({
        label: `${title} of each round`,
        x: { title: "Round", rounds: true },
        y: { title },
        series: [{ x: rounds.map((each) => each.round), y: rounds.map((each) => each[key]) }],
      });
    return h("div.columns", plot("Error", "error"), plot("α", "alpha"));
  };
  return card(
    {
      title: "All the rounds",
      note: "Each tree’s error, under the weights that it was given, and its say.",
    },
    loaded(charts),
  );
}
