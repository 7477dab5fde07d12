// Asking a model: a row that is answered and explained as it changes, or a whole file.

import { post, refOf } from "../api.js";
import { fill, h } from "../dom.js";
import { answer } from "../format.js";
import { predictCommand } from "../ui/command.js";
import { card, columns } from "../ui/layout.js";
import { slot } from "../ui/loading.js";
import { empty } from "../ui/notices.js";
import { explainedAnswer } from "./explanation.js";
import { rowForm } from "./form.js";
import { readInputs } from "./inputs.js";
import { readPaths, stagesChart, votesTable } from "./paths.js";
import { scoringCard } from "./scoring.js";

const PAUSE_MS = 80;
const FIRST_ROUNDS = 5;
const MORE_ROUNDS = 25;

export async function predictTab(model, signal) {
  const { features, samples } = await readInputs(model, signal);
  const [result, rounds, command] = [slot(), slot(), h("div")];
  // For screen readers, and for narrow screens, where the full answer is far below the form.
  const brief = h("p.brief", { role: "status" });
  let pause;
  let sample = 0;

  const form = rowForm(features, () => {
    clearTimeout(pause);
    pause = setTimeout(update, PAUSE_MS);
  });

  function update() {
    const row = form.read();
    fill(command, predictCommand(model, row));
    result.show(async (replaced) => {
      const json = { model: refOf(model), rows: [row], explain: true };
      const found = await post("predict", { json, signal: replaced }).catch((error) => {
        if (!replaced.aborted) fill(brief, "No answer: see below");
        throw error;
      });
      fill(brief, `${model.target}: ${answer(model, found.predictions[0])}`);
      return explainedAnswer(model, row, found);
    });
    rounds.show((replaced) => roundByRound(model, row, replaced));
  }

  function nextSample() {
    form.write(samples[sample++ % samples.length]);
    update();
  }

  nextSample();
  const another = samples.length > 1 && h("button", { onclick: nextSample }, "Another row");
  const prediction = card({ title: "Prediction" }, result);
  prediction.classList.add("pinned");
  return [
    columns(
      card(
        { title: "A row", note: "Change a value, and the answer follows.", actions: another },
        form,
        brief,
      ),
      prediction,
    ),
    card({ title: "Round by round", note: "How the trees arrive at this answer." }, rounds),
    card({ title: "The same from a terminal" }, command),
    scoringCard(model, signal),
  ];
}

async function roundByRound(model, row, signal) {
  const fetchPage = (cursor) =>
    readPaths(model, row, { limit: cursor ? MORE_ROUNDS : FIRST_ROUNDS, cursor }, signal);
  try {
    const paths = await fetchPage();
    return [
      stagesChart(model, paths),
      votesTable(model, paths.items, { next: paths.next, fetchPage }),
    ];
  } catch (error) {
    if (error.status === 422) return empty("Correct the row to see this."); // the prediction says how
    throw error;
  }
}
