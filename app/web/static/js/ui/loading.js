// Content that takes a request or two, with its states of waiting and of failure.

import { fill, h } from "../dom.js";
import { failure } from "./notices.js";

/**
 * An element whose `show(produce)` fills it with what `produce(signal)` resolves to. The last call
 * wins, and the old content stays until the new is there, so that nothing jumps.
 */
export function slot() {
  const element = h("div.slot");
  let latest = new AbortController();
  element.show = async (produce) => {
    latest.abort();
    const { signal } = (latest = new AbortController());
    element.ariaBusy = "true";
    let content;
    try {
      content = await produce(signal);
    } catch (error) {
      const mayPass = ![404, 413, 422].includes(error.status);
      content = failure(error, mayPass && (() => element.show(produce)));
    }
    if (signal.aborted) return;
    element.ariaBusy = null;
    fill(element, content);
  };
  return element;
}

export function loaded(produce) {
  const element = slot();
  element.show(produce);
  return element;
}

/** A listener that runs `work` once at a time, and shows in `outcome` what it returns or throws. */
export function action(outcome, work) {
  let running = false;
  return async (event) => {
    event.preventDefault();
    if (running) return;
    const control = event.submitter ?? event.currentTarget;
    running = true;
    control.ariaDisabled = "true"; // unlike `disabled`, this leaves the keyboard's focus in place
    fill(outcome);
    try {
      fill(outcome, await work());
    } catch (error) {
      fill(outcome, failure(error));
      outcome.scrollIntoView({ block: "nearest" });
    } finally {
      running = false;
      control.ariaDisabled = null;
    }
  };
}
