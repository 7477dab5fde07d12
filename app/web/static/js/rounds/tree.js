// A round's tree, as the API draws it, beside the splits that it could have begun with.

import { modelPath, request } from "../api.js";
import { h } from "../dom.js";
import { listed, number } from "../format.js";
import { picker } from "../ui/fields.js";
import { card, disclosure, scroller } from "../ui/layout.js";
import { slot } from "../ui/loading.js";
import { numberColumn, table, textColumn } from "../ui/table.js";

const DEEPEST = 8;
const FIRST_DEPTH = 3;
const FEW_LEAVES = 12; // a tree with no more is shown whole

export async function treeStep(model, detail, view, signal) {
  const { trace, tree } = detail;
  const picture = slot();
  const depth = () => view.depth ?? (tree.n_leaves <= FEW_LEAVES ? DEEPEST : FIRST_DEPTH);
  const draw = () =>
    picture.show(() =>
      treePicture(model, detail.round, { tree: view.tree, depth: depth() }, signal),
    );
  await draw();
  const depths = Array.from({ length: Math.min(tree.depth, DEEPEST) }, (_, i) => i + 1);
  const chooseDepth = (position) => {
    view.depth = depths[position];
    draw();
  };
  return card(
    {
      title: trace ? "Fit a tree" : "The tree",
      note: trace && fittedOn(model, trace),
      actions:
        tree.depth > FIRST_DEPTH &&
        picker("Levels shown", depths, chooseDepth, Math.min(depth(), depths.length) - 1),
    },
    h("div.tree", picture, trace && stumpsTable(trace)),
  );
}

async function treePicture(model, round, { tree, depth }, signal) {
  const url = modelPath(model, `/rounds/${round}/tree`);
  const read = async (format) =>
    (await request("GET", url, { query: { format, tree, depth }, signal })).text();
  const [svg, rules] = await Promise.all([read("svg"), read("text")]);
  // As an image, an SVG can run nothing and fetch nothing.
  const src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  const image = h("img", { src, alt: `The tree of round ${round}. Its rules follow as text.` });
  await image.decode();
  return [
    scroller("Tree", image),
    disclosure("As rules", scroller("Rules", h("pre.preview", rules))),
  ];
}

function fittedOn(model, trace) {
  const isSample = trace.rows.some((row) => row.times_fitted !== 1);
  if (isSample) {
    return `On the rows that were drawn for this round: ${listed(trace.fitted_rows)}. Every copy weighs in the fit, but the picture counts each row once.`;
  }
  return model.params.algorithm === "textbook"
    ? "On every row."
    : "On every row, each counting by its weight.";
}

function stumpsTable({ stumps, criterion }) {
  const columns = [
    textColumn("Each feature’s best split", (stump) => stump.condition ?? `${stump.feature}: none`),
    numberColumn(criterion.replace("_", " "), (stump) => number(stump.impurity)),
  ];
  const bestFirst = stumps.toSorted((a, b) => b.chosen - a.chosen || a.impurity - b.impurity);
  return h(
    "div.stack.tight",
    table("Candidate splits", columns, bestFirst, {
      step: 6,
      mark: (stump) => stump.chosen && "chosen",
    }),
    h(
      "small.muted",
      "The lower the impurity, the better the split. The tree begins with the marked feature.",
    ),
  );
}
