// Scoring a whole file.

import { refOf, request } from "../api.js";
import { h, saveFile } from "../dom.js";
import { bytes } from "../format.js";
import { dropZone } from "../ui/drop.js";
import { picker } from "../ui/fields.js";
import { card, scroller } from "../ui/layout.js";
import { warnings } from "../ui/notices.js";

const PREVIEW_BYTES = 20_000;
const PREVIEW_LINES = 6;

export function scoringCard(model, signal) {
  const carriable = [...model.ignored, ...model.features, { name: model.target }].map(
    (each) => each.name,
  );
  let carried;

  async function score(file, reading, replaced) {
    const response = await request("POST", "predict", {
      file,
      query: { ...reading, model: refOf(model), id_columns: carried && JSON.stringify([carried]) },
      accept: "text/csv",
      signal: AbortSignal.any([signal, replaced]),
    });
    const scored = await response.blob();
    const name = `${file.name.split(".")[0]}-scored.csv`;
    const lines = (await scored.slice(0, PREVIEW_BYTES).text()).split("\n", PREVIEW_LINES);
    return [
      warnings(JSON.parse(response.headers.get("Stumpwise-Warnings") ?? "[]")),
      scroller("The first lines", h("pre.preview", lines.join("\n"))),
      h(
        "div.row",
        h("button.primary", { onclick: () => saveFile(scored, name) }, "Download CSV"),
        h("span.muted", `${name} · ${bytes(scored.size)}`),
      ),
    ];
  }

  const zone = dropZone("Drop a table to score, or choose a file", score);
  const carry = (position) => {
    carried = carriable[position - 1];
    zone.repeat();
  };
  return card(
    {
      title: "Score a file",
      note: "You get a prediction for each row, in order. The file is not stored.",
      actions: picker("Carry over", ["No column", ...carriable], carry),
    },
    zone,
  );
}
