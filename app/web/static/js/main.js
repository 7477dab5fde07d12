// Starts the page, and shows the view that the address names.

import { fill, h } from "./dom.js";
import { offerToForgetKey } from "./key.js";
import { links } from "./links.js";
import { modelsView } from "./model/list.js";
import { modelView } from "./model/page.js";
import { offerThemes } from "./theme.js";
import { datasetView } from "./training/dataset.js";
import { jobView } from "./training/job.js";
import { startView } from "./training/start.js";
import { pageHeading } from "./ui/layout.js";
import { loaded } from "./ui/loading.js";

// A view takes a signal that is aborted when the user leaves it, then the rest of the address.
const VIEWS = new Map([
  ["", modelsView],
  ["train", startView],
  ["datasets", datasetView],
  ["jobs", jobView],
  ["models", modelView],
]);

const main = document.querySelector("main");
let visit = new AbortController();

function show() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const [name = "", ...rest] = location.hash.split("/").slice(1);
  const view = name === "models" && !rest[0] ? modelsView : (VIEWS.get(name) ?? unknownView);
  const section = name === "" || name === "models" ? links.models : links.train;
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.hash === section ? "page" : null;
  }
  fill(
    main,
    loaded(() => view(signal, ...rest.map(decodeURIComponent))),
  );
}

function unknownView() {
  return pageHeading("There is no such page", h("a", { href: links.models }, "See the models"));
}

addEventListener("hashchange", () => {
  show();
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
});
// A file that misses its drop zone must not take the page's place.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
}
for (const link of document.querySelectorAll(".masthead a")) {
  link.addEventListener("click", () => link.href === location.href && show());
}
document.querySelector("#skip").addEventListener("click", () => main.focus());
offerThemes(document.querySelector("#theme"));
offerToForgetKey(document.querySelector("#forget-key"));
show();
