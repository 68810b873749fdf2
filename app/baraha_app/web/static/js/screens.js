// Moving between screens. Each has an address, so Back goes one screen back, and a reload stays where it is.

import { byId } from "./dom.js";
import { newQuestion } from "./input.js";

let route = () => {};

/** `onArrival` gets the parts of the address, and the `data` that `go` was given for it. */
export function startRouting(onArrival) {
  route = () => {
    for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
    onArrival(location.hash.split("/").slice(1), history.state?.data ?? {});
  };
  addEventListener("popstate", route);
  route();
}

export function go(path, data = {}, { replace = false } = {}) {
  const depth = (history.state?.depth ?? 0) + (replace ? 0 : 1);
  history[replace ? "replaceState" : "pushState"]({ depth, data }, "", `#${path}`);
  route();
}

/** Change what a reload of this screen will be given. */
export function keepForReload(data) {
  history.replaceState({ ...history.state, data }, "");
}

/** To the screen before; or to `otherwise`, if the person came straight to this one. */
export function goBack(otherwise) {
  if (history.state?.depth > 0) history.back();
  else go(otherwise, {}, { replace: true });
}

/** Show one screen and hide the others. Gives whether that changed anything. */
export function showScreen(id) {
  if (!byId(id).hidden) return false;
  for (const screen of document.querySelectorAll("main")) screen.hidden = screen.id !== id;
  scrollTo(0, 0);
  newQuestion();
  document.dispatchEvent(new Event("screenchange"));
  return true;
}

/** Resolves once the person can see this screen, with nothing over it. */
export async function untilInView(id) {
  while (document.hidden || byId(id).hidden || document.querySelector("dialog[open]")) {
    const listening = new AbortController();
    await new Promise((resolve) => {
      for (const kind of ["visibilitychange", "screenchange", "close"]) {
        document.addEventListener(kind, resolve, { capture: true, signal: listening.signal });
      }
    });
    listening.abort();
  }
}
