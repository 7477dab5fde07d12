// Charts. This is the only module that knows Plotly, which is fetched when the first one is shown.

import { ApiError } from "../api.js";
import { fill, h } from "../dom.js";
import { ACCENT, legend, NEUTRAL, resolved } from "./colours.js";
import { failure } from "./notices.js";

const CONFIG = { displayModeBar: false, showTips: false, typesetMath: false };
const FEW_POINTS = 20;
const SHAPES = {
  line: ({ x, sizes }, color) => ({
    marker: { size: sizes ?? 6, opacity: 1, line: { width: 0 } },
    mode: x.length <= FEW_POINTS ? "lines+markers" : "lines",
    line: { color, width: 2 },
  }),
  curve: (_, color) => ({ mode: "lines", line: { color, width: 2 } }),
  steps: (_, color) => ({ mode: "lines", line: { color, width: 2, shape: "hv" } }),
  guide: (_, color) => ({
    mode: "lines",
    line: { color, width: 1, dash: "dot" },
    hoverinfo: "skip",
  }),
  points: (_, color) => ({ mode: "markers", marker: { color, size: 6, opacity: 0.5 } }),
  bars: (_, color) => ({ type: "bar", marker: { color } }),
};

let library = null;

/**
 * A figure is `{label, x, y, series}`.
 * An axis is `{title, range, percent, rounds, type}`.
 * A series is `{x, y, name, colour, shape, notes, sizes}`; `notes` has a tooltip for each point.
 * The element's `update(figure)` redraws it.
 */
export function chart(figure) {
  const element = h("stumpwise-chart");
  element.update(figure);
  return element;
}

/** A dotted line for the eye to compare with. */
export function guide(x, y) {
  return { x, y, shape: "guide", colour: NEUTRAL };
}

class Chart extends HTMLElement {
  #figure;
  #plot = h("div.plot", { role: "img" });
  #legend = h("div");
  #resizes = new ResizeObserver(() => this.#draw()); // also fires when first laid out
  #redraw = () => this.#draw();

  update(figure) {
    this.#figure = figure;
    this.#plot.ariaLabel = figure.label;
    const named = figure.series.filter((series) => series.name);
    fill(this.#legend, named.length > 1 && legend(named));
    if (this.isConnected) this.#draw();
  }

  connectedCallback() {
    fill(this, this.#plot, this.#legend);
    this.#resizes.observe(this.#plot);
    addEventListener("themechange", this.#redraw);
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
    removeEventListener("themechange", this.#redraw);
    window.Plotly?.purge(this.#plot);
  }

  async #draw() {
    try {
      await loadLibrary();
      if (!this.isConnected || !this.#plot.clientWidth) return;
      const size = { width: this.#plot.clientWidth, height: this.#plot.clientHeight };
      const layout = { ...layoutOf(this.#figure), ...size };
      await window.Plotly.react(this.#plot, this.#figure.series.map(traceOf), layout, CONFIG);
    } catch (error) {
      if (this.isConnected) fill(this.#legend, failure(error));
    }
  }
}

customElements.define("stumpwise-chart", Chart);

function loadLibrary() {
  library ??= new Promise((onload, reject) => {
    const onerror = () => {
      library = null;
      reject(new ApiError("The charts could not be loaded. Check that the service is running."));
    };
    document.head.append(h("script", { src: "static/plotly.min.js", onload, onerror }));
  });
  return library;
}

function traceOf(series) {
  const { x, y, name = "", notes, shape = "line", colour = ACCENT } = series;
  return {
    x,
    y,
    name: asText(name),
    hovertext: notes?.map(asText),
    hoverinfo: notes ? "text" : name ? "x+y+name" : "x+y",
    cliponaxis: false,
    ...SHAPES[shape](series, resolved(colour)),
  };
}

function layoutOf({ x, y, series }) {
  const [ink, muted, line, paper] = ["ink", "muted", "line", "paper"].map((name) =>
    resolved(`var(--${name})`),
  );
  const axis = ({ title, range, percent, rounds, type = "linear" }) => ({
    title: { text: asText(title), standoff: 10, font: { size: 12 } },
    type,
    range,
    tickformat: percent ? ".1~%" : rounds ? ",d" : undefined,
    hoverformat: percent ? ".1%" : rounds ? ",d" : type === "linear" ? ",.4~r" : undefined,
    dtick: rounds && series.every((each) => each.x.at(-1) <= 8) ? 1 : undefined,
    nticks: type === "date" ? 4 : 7,
    spikecolor: muted,
    spikethickness: 1,
    automargin: true,
    fixedrange: true, // so that a finger on a chart still scrolls the page
    gridcolor: line,
    linecolor: line,
    zeroline: false,
  });
  return {
    xaxis: { ...axis(x), showgrid: false, showline: true, ticks: "outside", tickcolor: line },
    yaxis: { ...axis(y), ticklabelstandoff: 6 },
    margin: { t: 8, r: 16, b: 44, l: 56 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: muted },
    hovermode: series.some((each) => each.notes) ? "closest" : "x unified",
    hoverlabel: { bgcolor: paper, bordercolor: line, font: { color: ink }, namelength: 40 },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    barmode: "overlay",
    bargap: 0.08,
    showlegend: false,
  };
}

/** Plotly reads tags such as <a> in every string, and fills in %{…} in some. */
function asText(text) {
  return text.replace(/[&<>%]/g, (character) => `&#${character.charCodeAt(0)};`);
}
