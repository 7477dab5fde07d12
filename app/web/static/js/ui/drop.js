// A place to drop or choose a table, with the options that reading it may need.

import { fill, h } from "../dom.js";
import { field, filledIn, select } from "./fields.js";
import { disclosure } from "./layout.js";
import { slot } from "./loading.js";

const FORMATS = "CSV, TSV, Excel, Parquet or JSON";
const DETECT = ["", "Detect"];

/**
 * `use(file, readingOptions, signal)` resolves to what is shown below the zone.
 * The element's `repeat()` uses the last file again.
 */
export function dropZone(title, use) {
  const outcome = slot();
  const status = h("span.muted", { role: "status" }, FORMATS);
  const again = h("button", { hidden: true }, "Read the file again");
  const options = h("form.stack", h("div.fields", readingFields()), h("div", again));
  let file;

  async function take(chosen) {
    if (!chosen) return;
    file = chosen;
    again.hidden = false;
    fill(status, `Reading ${file.name}…`);
    await outcome.show((signal) => use(file, filledIn(options), signal));
    fill(status, file.name);
    outcome.scrollIntoView({ block: "nearest" });
  }

  const input = h("input.unseen", { type: "file" });
  input.addEventListener("change", () => {
    take(input.files[0]);
    input.value = ""; // so that the same file, once mended, can be chosen again
  });
  const zone = h("label.drop", input, h("strong", title), status);
  zone.addEventListener("dragover", () => zone.classList.add("over"));
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", (event) => {
    zone.classList.remove("over");
    take(event.dataTransfer.files[0]);
  });
  options.addEventListener("submit", (event) => {
    event.preventDefault();
    take(file);
  });
  const element = h("div.stack.tight", zone, outcome, disclosure("Reading options", options));
  element.repeat = () => take(file);
  return element;
}

/** The hints are the names that the API's errors use. */
function readingFields() {
  const choice = (label, name, ...options) =>
    field(label, select([DETECT, ...options], { name }), name);
  const text = (label, name, placeholder) => field(label, h("input", { name, placeholder }), name);
  return [
    choice("First row", "header", [true, "Holds names"], [false, "Holds data"]),
    text("Delimiter", "delimiter", "Detect"),
    choice("Decimal mark", "decimal", [".", "Point: 1.5"], [",", "Comma: 1,5"]),
    choice("Dates", "day_first", [true, "Day first"], [false, "Month first"]),
    text("Sheet", "sheet", "The first with data"),
    text("Also missing", "na_values", "-999, unknown"),
    text("Column names", "columns", "From the file"),
  ];
}
