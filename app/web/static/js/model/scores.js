// The metrics of each task: their names, and how they are written.

import { fixed, number, percent } from "../format.js";
import { numberColumn } from "../ui/table.js";

const SCORES = {
  classification: [
    { key: "accuracy", name: "Accuracy", format: percent },
    { key: "balanced_accuracy", name: "Balanced accuracy", format: percent },
    { key: "roc_auc", name: "ROC AUC", format: fixed },
    { key: "log_loss", name: "Log loss", format: fixed },
  ],
  regression: [
    { key: "rmse", name: "RMSE", format: number },
    { key: "mae", name: "MAE", format: number },
    { key: "r2", name: "R²", format: fixed },
  ],
};

/** The first is the one that learning curves follow. */
export function scoresOf(model) {
  return SCORES[model.task];
}

/** The held-out metrics if there are any, and the words that say which these are. */
export function bestEvidence({ metrics }) {
  return metrics.test
    ? { metrics: metrics.test, rows: "held-out rows" }
    : { metrics: metrics.train, rows: "training rows" };
}

export function headline(model) {
  const [{ key, name, format }] = scoresOf(model);
  const { metrics, rows } = bestEvidence(model);
  return { text: `${name} ${format(metrics[key])}`, rows };
}

/** Table columns for items that have `metrics`. */
export function scoreColumns(model) {
  return scoresOf(model).map(({ key, name, format }) =>
    numberColumn(name, (item) => format(item.metrics[key])),
  );
}
