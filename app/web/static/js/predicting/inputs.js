// What a model takes, with rows to start from.

import { get, modelPath, path } from "../api.js";

const PLAIN_NUMBER = /^-?\d{1,15}(\.\d+)?$/;

/**
 * `features` are the schema's, each with its `profile` while the training table is stored.
 * `samples` are that table's first rows, or else one row of missing values.
 */
export async function readInputs(model, signal) {
  const [schema, dataset] = await Promise.all([
    get(modelPath(model, "/schema"), { signal }),
    model.dataset && get(path`datasets/${model.dataset}`, { signal }),
  ]);
  const positions = new Map(dataset?.columns.map((column, i) => [column.name, i]));
  const features = schema.features.map((feature) => ({
    ...feature,
    profile: dataset?.columns[positions.get(feature.name)],
  }));
  const sample = (cells) =>
    Object.fromEntries(
      features.map((each) => [each.name, valueOf(each, cells[positions.get(each.name)])]),
    );
  return { features, samples: (dataset?.head ?? [[]]).map(sample) };
}

/** A cell, or what was typed, as it is sent. What is no plain number is left for the API to read. */
export function valueOf(feature, cell) {
  const text = String(cell ?? "").trim();
  if (text === "") return null;
  return feature.type === "numeric" && PLAIN_NUMBER.test(text) ? Number(text) : text;
}
