// Resampling: the weights laid end to end as buckets, and the numbers that fall into them.

import { h } from "../dom.js";
import { listed, number } from "../format.js";
import { card } from "../ui/layout.js";
import { numberColumn, table, textColumn } from "../ui/table.js";
import { growthIn } from "./steps.js";

const MOST_PINS = 20;
const LABELLED_WIDTH = 0.03;

export function drawsStep({ rows, draws }) {
  if (!draws) return null;
  const hasNumbers = draws[0]?.number !== null;
  const grew = growthIn({ rows });
  const drawsOf = Map.groupBy(draws, (draw) => draw.position);
  const describe = (position) => {
    const own = drawsOf.get(position) ?? [];
    if (!own.length) return h("span.muted", "never");
    const times = ["once", "twice"][own.length - 1] ?? `${own.length} times`;
    return hasNumbers
      ? `${times}, by ${listed(
          own.map((draw) => number(draw.number, 3)),
          5,
        )}`
      : times;
  };
  const columns = [
    numberColumn("Row", (i) => String(rows[i].row)),
    textColumn("Bucket", (i) => stretch(rows[i])),
    textColumn("Drawn", describe),
  ];
  const note = hasNumbers
    ? "Each row gets a bucket as wide as its weight. A random number from 0 to 1 picks the row whose bucket it falls in."
    : "Each row gets a bucket as wide as its weight. These draws came as rows, without their random numbers.";
  return card(
    { title: "Draw the next round’s rows", note },
    strip(rows, hasNumbers && draws.length <= MOST_PINS ? draws : []),
    table("Buckets", columns, [...rows.keys()], {
      step: 12,
      mark: (i) => grew(rows[i]) && "flagged",
    }),
    h(
      "p.formula",
      `Next rows: ${listed(
        draws.map((draw) => draw.row),
        20,
      )}`,
    ),
  );
}

function stretch({ bucket }) {
  return `${number(bucket[0])} to ${number(bucket[1])}`;
}

function strip(rows, draws) {
  const grew = growthIn({ rows });
  const at = (share) => `${100 * share}%`;
  const bucket = (row) => {
    const [start, end] = row.bucket;
    const style = { left: at(start), width: at(end - start) };
    const title = `Row ${row.row}: ${stretch(row)}`;
    return h(
      grew(row) ? "span.bucket.flagged" : "span.bucket",
      { style, title },
      end - start >= LABELLED_WIDTH && row.row,
    );
  };
  // Neighbours take turns at two heights, so that their numbers do not collide.
  const pin = (draw, i) =>
    h(
      i % 2 ? "span.pin.tall" : "span.pin",
      { style: { left: at(draw.number) } },
      number(draw.number, 2),
    );
  const pins = draws.toSorted((a, b) => a.number - b.number).map(pin);
  return h(
    "div.strip",
    { role: "img", "aria-label": "The buckets from 0 to 1. The table below gives their numbers." },
    pins.length > 0 && h("div.pins", pins),
    h(rows.length > 50 ? "div.buckets.fine" : "div.buckets", rows.map(bucket)),
    h("div.ends.muted", h("span", "0"), h("span", "1")),
  );
}
