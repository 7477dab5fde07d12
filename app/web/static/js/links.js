// The page's addresses. They live after the #, so that the service needs only one page.

import { path, refOf } from "./api.js";

export const links = {
  models: "#/",
  train: "#/train",
  dataset: (id) => path`#/datasets/${id}`,
  job: (id) => path`#/jobs/${id}`,
  model: (model, ...rest) => ["#/models", refOf(model), ...rest].join("/"),
};

export function go(link) {
  location.hash = link;
}

/** Show the present view again, after a change to what it shows. */
export function refresh() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}
