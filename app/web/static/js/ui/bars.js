// Labelled bars. They are plain elements, so that long names, readers and narrow screens all work.

import { h } from "../dom.js";
import { ACCENT } from "./colours.js";

/** A bar from 0 to `value`, on a track that runs from `low` to `high`. */
export function bar(value, { low = 0, high = 1, colour = ACCENT } = {}) {
  const share = (length) => `${(100 * length) / (high - low || 1)}%`;
  const style = {
    "--zero": share(-low),
    "--start": share(Math.min(value, 0) - low),
    "--length": share(Math.abs(value)),
    "--colour": colour,
  };
  return h("span.bar", { style, class: low < 0 ? "bar two-sided" : null });
}

/** Each item is `{label, note, value, colour}`, or has a list of `{value, colour}` as `parts`. */
export function bars(items, { format, high }) {
  const partsOf = (item) => item.parts ?? [item];
  const values = items.flatMap(partsOf).map((part) => part.value);
  const range = { low: Math.min(0, ...values), high: high ?? Math.max(0, ...values) };
  const line = (item) =>
    h(
      "li",
      h(
        "span.label",
        { title: item.label },
        item.label,
        item.note && h("span.muted", ` ${item.note}`),
      ),
      h(
        "span.parts",
        partsOf(item).map(({ value, colour }) => [
          bar(value, { ...range, colour }),
          h("span.numeric", format(value)),
        ]),
      ),
    );
  return h("ul.bars", items.map(line));
}
