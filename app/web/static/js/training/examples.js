// The bundled examples, each one click from a trained model.

import { get, post, request } from "../api.js";
import { h } from "../dom.js";
import { go, links } from "../links.js";
import { action } from "../ui/loading.js";

const EXAMPLES = [
  {
    title: "Penguins",
    kind: "Real data",
    text: "Tell three species apart by 344 birds’ measurements. From Gorman, Williams and Fraser (2014), CC0.",
    train: trainPenguins,
  },
  {
    title: "Five rows",
    kind: "By hand",
    text: "Three stumps and a vote. Follow every weight, bucket and draw with a pencil.",
    train: () => trainWorked("five-rows"),
  },
  {
    title: "Ten climbers",
    kind: "By hand",
    text: "The same steps for a quantity: how high will each of them climb?",
    train: () => trainWorked("climbers"),
  },
  {
    title: "Ten climbers, R2",
    kind: "By hand",
    text: "The same rows under AdaBoost.R2, with its graded loss and weighted median.",
    train: () => trainWorked("climbers-r2"),
  },
];

export function examples(signal) {
  const outcome = h("div");
  const tile = ({ title, kind, text, train }) => {
    const onclick = action(outcome, async () => {
      const link = await train();
      if (!signal.aborted) go(link);
    });
    return h(
      "button.example",
      { onclick },
      h("small", kind),
      h("strong", title),
      h("span.muted", text),
    );
  };
  return h(
    "section.stack.tight",
    h("h2", "Or try an example"),
    h("div.examples", EXAMPLES.map(tile)),
    outcome,
  );
}

async function trainPenguins() {
  const response = await request("GET", "static/examples/penguins.csv");
  const file = new File([await response.blob()], "penguins.csv");
  // Not "penguins": a click here must not put a new version behind a name that may be in use.
  const query = { name: "example-penguins", target: "species", baselines: true, wait: 0 };
  return links.job((await post("train", { file, query })).id);
}

async function trainWorked(name) {
  const body = await get(`static/examples/${name}.json`);
  const job = await post("train", { json: { ...body, name: `example-${name}`, wait: 0 } });
  return links.job(job.id);
}
