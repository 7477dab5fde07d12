// Which features matter, and what each does to the answer.

import { get, modelPath } from "../api.js";
import { fill, h } from "../dom.js";
import { cell, counted, number, percent, signedAmong } from "../format.js";
import { bar, bars } from "../ui/bars.js";
import { chart, guide } from "../ui/chart.js";
import { ACCENT, classColour, CONTRAST, legend } from "../ui/colours.js";
import { picker } from "../ui/fields.js";
import { card, scroller } from "../ui/layout.js";
import { slot } from "../ui/loading.js";
import { empty } from "../ui/notices.js";
import { numberColumn, table, textColumn } from "../ui/table.js";

const TOP_EFFECTS = 6;
const CLASSES_TOGETHER = 4;
const OVERHANG = 0.06; // of the thresholds' span, for the steps beyond the first and the last

export async function importanceBars(model, signal, most) {
  const { features } = await get(modelPath(model, "/importances"), { signal });
  const items = features
    .slice(0, most)
    .map((each) => ({ label: each.feature, value: each.importance }));
  const left = features.length - items.length;
  return [
    bars(items, { format: percent }),
    left > 0 && h("small.muted", `And ${counted(left, "other")}.`),
  ];
}

export async function featuresTab(model, signal) {
  const { features } = await get(modelPath(model, "/importances"), { signal });
  const high = features[0].importance;
  const columns = [
    textColumn("Feature", (each) => each.feature),
    textColumn("Importance", (each) =>
      h("span.measure.long", percent(each.importance), bar(each.importance, { high })),
    ),
    numberColumn("Splits", (each) => number(each.n_splits)),
  ];
  return [
    card(
      {
        title: "Importance",
        note: "Each tree shares its α among its splits, by how much each purifies the rows.",
      },
      table("Importance", columns, features, { step: 10 }),
    ),
    effectsCard(
      model,
      features.map((each) => each.feature),
      signal,
    ),
  ];
}

function effectsCard(model, names, signal) {
  const content = slot();
  const oneAtATime = model.classes?.length > CLASSES_TOGETHER;
  const grid = h("div.columns.three");
  let effects = null;
  let shownClass = 0;

  const draw = () => {
    const curvesOf = (effect) => (oneAtATime ? [effect.curves[shownClass]] : effect.curves);
    return fill(
      grid,
      effects?.features.map((effect) =>
        effectFigure(model, effect, curvesOf(effect), effects.unit),
      ),
    );
  };
  const load = (feature) =>
    content.show(async (replaced) => {
      const query = { feature, limit: TOP_EFFECTS };
      effects = await get(modelPath(model, "/effects"), {
        query,
        signal: AbortSignal.any([signal, replaced]),
      });
      return effects.features.length
        ? draw()
        : empty("No tree splits on this, so it has no effect.");
    });
  const chooseClass = (position) => {
    shownClass = position;
    draw();
  };
  load();

  const subject =
    model.classes?.length === 2
      ? `the log-odds of ${cell(model.classes[1])}`
      : model.classes
        ? "a class’s score"
        : "the prediction";
  return card(
    {
      title: "Effects",
      note: `How ${subject} moves from its base when only this feature is known.`,
      actions: [
        picker("Feature", ["The most important", ...names], (position) =>
          load(names[position - 1]),
        ),
        oneAtATime && picker("Class", model.classes.map(cell), chooseClass),
      ],
    },
    content,
  );
}

function effectFigure(model, effect, curves, unit) {
  const series = curves.map((curve) => ({
    ...curve,
    name: curves.length > 1 ? cell(curve.label) : "",
    colour: curves.length > 1 ? classColour(model, curve.label) : ACCENT,
  }));
  const format = signedAmong(curves.flatMap((curve) => [...curve.values, curve.missing]));
  return h(
    "div.effect",
    h("h3", effect.feature, h("span.muted", effect.exact ? " · exact" : "")),
    effect.categories
      ? categoryBars(effect, series, format)
      : stepChart(effect, series, format, unit),
  );
}

function categoryBars(effect, series, format) {
  const part = (value, { name, colour }) => ({
    value,
    colour: name || value >= 0 ? colour : CONTRAST,
  });
  const items = [...effect.categories.map(cell), "(missing)"].map((label, i) => ({
    label,
    parts: series.map((each) => part(each.values[i] ?? each.missing, each)),
  }));
  return [
    scroller(`Effect of ${effect.feature}`, bars(items, { format })),
    series.length > 1 && legend(series),
  ];
}

function stepChart({ feature, thresholds, threshold_labels: labels }, series, format, unit) {
  const missing = series.map(({ name, missing }) => `${name} ${format(missing)}`.trim()).join(", ");
  const whenMissing = h("small.muted", `When missing: ${missing}`);
  if (!thresholds?.length) return [empty("No tree splits on its value."), whenMissing];

  const isDate = /^\d{4}-\d\d-\d\d/.test(labels[0]); // its thresholds are then days since 1970
  const span = thresholds.at(-1) - thresholds[0];
  const usualStep = span / Math.max(1, thresholds.length - 1);
  const overhang = Math.max(OVERHANG * span, usualStep) || Math.abs(thresholds[0]) / 2 || 1;
  const edges = [thresholds[0] - overhang, ...thresholds, thresholds.at(-1) + overhang];
  const x = isDate ? edges.map((days) => days * 86_400_000) : edges;
  const stretch = (i) =>
    i === 0 ? `up to ${labels[0]}` : `above ${labels[Math.min(i, labels.length) - 1]}`;
  const steps = ({ values, name, colour }) => {
    const y = [...values, values.at(-1)];
    const notes = y.map((value, i) => `${name} ${format(value)} ${stretch(i)}`.trim());
    return { x, y, notes, name, colour, shape: "steps" };
  };
  const figure = {
    label: `Effect of ${feature}`,
    x: { title: feature, type: isDate ? "date" : "linear" },
    y: { title: unit },
    series: [guide([x[0], x.at(-1)], [0, 0]), ...series.map(steps)],
  };
  return [chart(figure), whenMissing];
}
