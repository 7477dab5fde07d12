// Charts of how a model errs: curves and margins for classes, residuals for a quantity.

import { get, modelPath } from "../api.js";
import { fill, h } from "../dom.js";
import { cell, counted, fixed, number, percent } from "../format.js";
import { chart, guide } from "../ui/chart.js";
import { ACCENT, CONTRAST } from "../ui/colours.js";
import { picker } from "../ui/fields.js";
import { card, columns } from "../ui/layout.js";
import { loaded } from "../ui/loading.js";
import { absence } from "../ui/notices.js";

const share = (title) => ({ title, percent: true, range: [0, 1.01] });

export function withDiagnostics(model, signal, show) {
  return loaded(() => get(modelPath(model, "/diagnostics"), { signal }).then(show, absence));
}

export function diagnosticCards(found) {
  return found.residuals ? residualCards(found) : [classCurves(found), marginCards(found)];
}

export function predictedAgainstActual(residuals) {
  const { actual, predicted } = residuals;
  const ends = [Math.min(...actual, ...predicted), Math.max(...actual, ...predicted)];
  return chart({
    label: "Actual against predicted values",
    x: { title: "Predicted" },
    y: { title: "Actual" },
    series: [
      guide(ends, ends),
      { x: predicted, y: actual, shape: "points", notes: rowNotes(residuals) },
    ],
  });
}

export function sampleNote({ actual }, { description, n_rows: all }) {
  const sampled = actual.length < all && ` A random ${number(actual.length)} are drawn as points.`;
  return h("small.muted", description, sampled);
}

function rowNotes({ rows, actual, predicted }) {
  return rows.map(
    (row, i) => `Row ${row}: ${number(actual[i])}, predicted as ${number(predicted[i])}`,
  );
}

function residualCards({ residuals, rows }) {
  const { actual, predicted, histogram, mean } = residuals;
  const y = actual.map((value, i) => value - predicted[i]);
  const scatter = chart({
    label: "Residuals against predictions",
    x: { title: "Predicted" },
    y: { title: "Actual − predicted" },
    series: [
      guide([Math.min(...predicted), Math.max(...predicted)], [0, 0]),
      { x: predicted, y, shape: "points", notes: rowNotes(residuals) },
    ],
  });
  return [
    columns(
      card(
        { title: "Residuals", note: "A pattern here is something that the model missed." },
        scatter,
      ),
      card(
        { title: "Spread of the residuals", note: `Their mean is ${number(mean)}.` },
        histogramChart("Actual − predicted", histogram, () => ACCENT),
      ),
    ),
    sampleNote(residuals, rows),
  ];
}

function classCurves({ curves, rows }) {
  if (!curves?.length) return null;
  const charts = h("div.columns.three");
  const show = (position) => fill(charts, curveCharts(curves[position]));
  show(0);
  const labels = curves.map((each) => cell(each.label));
  const subject = curves.length > 1 ? "One class" : `The class ${labels[0]}`;
  return card(
    {
      title: "Curves",
      note: `${subject} against the rest. ${rows.description}`,
      actions: curves.length > 1 && picker("Class", labels, show),
    },
    charts,
  );
}

function curveCharts({ roc, precision_recall: pr, calibration, prevalence }) {
  const titled = (label, figure, x, y, series) =>
    h(
      "div",
      h("h3", label, h("span.muted", ` · ${figure}`)),
      chart({ label, x: share(x), y: share(y), series }),
    );
  const at = (threshold) =>
    threshold === null ? "No row" : `From probability ${fixed(threshold)}`;
  const diagonal = guide([0, 1], [0, 1]);
  const { false_positive_rate: falses, true_positive_rate: trues } = roc;
  return [
    titled("ROC", `area ${fixed(roc.auc)}`, "False positive rate", "True positive rate", [
      diagonal,
      {
        x: falses,
        y: trues,
        shape: "curve",
        notes: roc.thresholds.map(
          (t, i) => `${at(t)}: ${percent(trues[i])} true, ${percent(falses[i])} false`,
        ),
      },
    ]),
    titled(
      "Precision and recall",
      `average ${fixed(pr.average_precision)}`,
      "Recall",
      "Precision",
      [
        guide([0, 1], [prevalence, prevalence]),
        {
          x: pr.recall,
          y: pr.precision,
          shape: "curve",
          notes: pr.thresholds.map(
            (t, i) =>
              `${at(t)}: precision ${percent(pr.precision[i])}, recall ${percent(pr.recall[i])}`,
          ),
        },
      ],
    ),
    titled(
      "Calibration",
      `off by ${percent(calibration.error)}`,
      "Predicted probability",
      "Observed share",
      [
        diagonal,
        {
          x: calibration.predicted,
          y: calibration.observed,
          sizes: calibration.n_rows.map(
            (n) => 4 + 12 * Math.sqrt(n / Math.max(...calibration.n_rows)),
          ),
          notes: calibration.n_rows.map(
            (n, i) => `${percent(calibration.observed[i])} of ${counted(n, "row")}`,
          ),
        },
      ],
    ),
  ];
}

function marginCards({ margins, training_margins: votes }) {
  const marginCard = (title, meaning, found) =>
    found &&
    card(
      { title, note: `${meaning} Below 0 is wrong: ${percent(found.share_negative)} of the rows.` },
      histogramChart("Margin", found, (middle) => (middle < 0 ? CONTRAST : ACCENT)),
    );
  return columns(
    marginCard("Margins", "The true class’s lead in probability.", margins),
    marginCard("Margins in training", "Its lead in the vote, which boosting widens.", votes),
  );
}

function histogramChart(title, { edges, shares }, colourAt) {
  const bins = shares.map((y, i) => ({
    x: (edges[i] + edges[i + 1]) / 2,
    y,
    note: `${number(edges[i], 3)} to ${number(edges[i + 1], 3)}: ${percent(y)}`,
  }));
  const series = [...Map.groupBy(bins, (bin) => colourAt(bin.x))].map(([colour, group]) => ({
    x: group.map((bin) => bin.x),
    y: group.map((bin) => bin.y),
    notes: group.map((bin) => bin.note),
    shape: "bars",
    colour,
  }));
  return chart({
    label: `Histogram: ${title}`,
    x: { title },
    y: { title: "Share of the rows", percent: true },
    series,
  });
}
