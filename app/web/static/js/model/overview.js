// How good a model is, what it relies on, and how to call it.

import { h } from "../dom.js";
import { number } from "../format.js";
import { links } from "../links.js";
import { readInputs } from "../predicting/inputs.js";
import { card, columns, figures } from "../ui/layout.js";
import { predictCommand } from "../ui/command.js";
import { loaded } from "../ui/loading.js";
import { notice, warnings } from "../ui/notices.js";
import { confusion } from "./confusion.js";
import { predictedAgainstActual, sampleNote, withDiagnostics } from "./diagnostics.js";
import { importanceBars } from "./features.js";
import { learningChart } from "./learning.js";
import { bestEvidence, scoresOf } from "./scores.js";

const TOP_FEATURES = 8;
const NARROW_MATRIX_CLASSES = 8;

export function overviewTab(model, signal) {
  const learning = card(
    { title: "Learning curve", note: "The score after each round." },
    loaded(() => learningChart(model, signal)),
  );
  const importance = card(
    {
      title: "Importance",
      note: "How much the trees rely on each feature.",
      actions: h("a", { href: links.model(model, "features") }, "Effects"),
    },
    loaded(() => importanceBars(model, signal, TOP_FEATURES)),
  );
  const mistakes = model.classes ? confusionCard(model) : residualsCard(model, signal);
  const command = card(
    { title: "Call it", note: "This version’s answers never change." },
    loaded(async () => predictCommand(model, (await readInputs(model, signal)).samples[0])),
  );
  const isWide = model.classes?.length > NARROW_MATRIX_CLASSES;
  return [
    !model.metrics.test &&
      notice(
        "plain",
        "No rows were held out, so these figures come from the training rows and flatter the model.",
      ),
    headlineFigures(model),
    warnings(model.warnings),
    isWide
      ? [columns(learning, importance), mistakes, command]
      : [columns(learning, mistakes), columns(importance, command)],
  ];
}

function headlineFigures(model) {
  const { train, test } = model.metrics;
  const figure = ({ key, name, format }) =>
    test
      ? [name, format(test[key]), `held out · ${format(train[key])} in training`]
      : [name, format(train[key]), "in training"];
  return figures(scoresOf(model).map(figure));
}

function confusionCard(model) {
  const { metrics, rows } = bestEvidence(model);
  return card(
    { title: "Confusion matrix", note: `On ${number(metrics.n_rows)} ${rows}.` },
    confusion(model.classes, metrics.confusion_matrix),
  );
}

function residualsCard(model, signal) {
  return card(
    { title: "Predicted and actual", note: "A point’s distance from the line is its residual." },
    withDiagnostics(model, signal, ({ residuals, rows }) => [
      predictedAgainstActual(residuals),
      sampleNote(residuals, rows),
    ]),
  );
}
