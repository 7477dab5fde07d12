// A model's page: its heading, and the tab that the address names.

import { get, path } from "../api.js";
import { h } from "../dom.js";
import { counted } from "../format.js";
import { links } from "../links.js";
import { predictTab } from "../predicting/tab.js";
import { roundsTab } from "../rounds/stepper.js";
import { badge, pageHeading } from "../ui/layout.js";
import { loaded } from "../ui/loading.js";
import { detailsTab } from "./details.js";
import { errorsTab } from "./errors.js";
import { featuresTab } from "./features.js";
import { overviewTab } from "./overview.js";
import { versionsTab } from "./versions.js";

const TABS = [
  { id: "overview", title: "Overview", show: overviewTab },
  { id: "features", title: "Features", show: featuresTab },
  { id: "errors", title: "Errors", show: errorsTab },
  { id: "rounds", title: "Rounds", show: roundsTab },
  { id: "predict", title: "Predict", show: predictTab },
  { id: "details", title: "Details", show: detailsTab },
  { id: "versions", title: "Versions", show: versionsTab },
];

export async function modelView(signal, ref, tabId, ...rest) {
  const model = await get(path`models/${ref}`, { signal });
  const current = TABS.find((tab) => tab.id === tabId) ?? TABS[0];
  const link = (tab) =>
    h(
      "a",
      { href: links.model(model, tab.id), "aria-current": tab === current && "page" },
      tab.title,
    );
  const beside = [
    badge(`v${model.version}`),
    model.aliases.map((alias) => badge(`@${alias}`, "accent")),
  ];
  return [
    pageHeading(model.name, summary(model), { beside }),
    h("nav.tabs", { "aria-label": "Views of the model" }, TABS.map(link)),
    loaded(() => current.show(model, signal, ...rest)),
  ];
}

function summary(model) {
  const parts = [
    model.classes ? counted(model.classes.length, "class", "classes") : "a quantity",
    counted(model.features.length, "feature"),
    counted(model.n_rows, "row"),
    `${counted(model.n_rounds, "round")} (${model.params.algorithm})`,
  ];
  return ["Predicts ", h("strong", model.target), ` · ${parts.join(" · ")}`];
}
