// The pieces that every view is laid out with.

import { h } from "../dom.js";

/** A view's heading, which also names the browser's tab. */
export function pageHeading(title, subtitle, { beside, actions } = {}) {
  document.title = `${title} · Stumpwise`;
  return h(
    "header.heading",
    h("div", h("div.row", h("h1", title), beside), subtitle && h("p.muted", subtitle)),
    actions && h("div.row", actions),
  );
}

export function card({ title, note, actions }, ...content) {
  return h(
    "section.card",
    { "aria-label": title },
    h(
      "header",
      h("div", h("h2", title), note && h("p.muted", note)),
      actions && h("div.row", actions),
    ),
    content,
  );
}

/** Cards side by side, where there is room. */
export function columns(...cards) {
  return h("div.columns", cards);
}

/** Headline figures, each `[name, value, note]`. */
export function figures(items) {
  const figure = ([name, value, note]) =>
    h("div", h("dt", name), h("dd.value", value), note && h("dd.muted", note));
  return h("dl.figures", items.map(figure));
}

/** Pairs of `[name, value]`. */
export function facts(items) {
  return h(
    "dl.facts",
    items.map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );
}

export function disclosure(title, ...content) {
  return h("details", h("summary", title), h("div.stack", content));
}

export function badge(text, tone = "plain") {
  return h(`span.badge.${tone}`, text);
}

/** What may be wider or taller than its place. The keyboard can scroll it. */
export function scroller(label, content) {
  return h("div.scroller", { tabindex: 0, role: "group", "aria-label": label }, content);
}
