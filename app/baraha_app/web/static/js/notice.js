// What the page has to say or ask apart from the game: trouble with the server, and whether to leave.

import { byId, button, html, setChildren } from "./dom.js";

/** A line across the top of the page, with any buttons that offer a way on. */
export function showNotice(text, ...buttons) {
  const notice = byId("notice");
  if (notice.firstChild?.textContent !== text) setChildren(notice, html("span", {}, text), buttons);
  notice.hidden = false;
}

/** Take the notice down, if it still says this. */
export function clearNotice(text) {
  if (byId("notice").firstChild?.textContent === text) byId("notice").hidden = true;
}

export function askToLeave(question, leave) {
  const dialog = byId("question");
  const stay = button("Stay", { id: "stay", class: "primary", autofocus: true, onclick: () => dialog.close() });
  const go = button("Leave", { id: "really-leave", onclick: leave });
  setChildren(dialog, html("p", { id: "asked" }, question), html("div", { class: "buttons" }, go, stay));
  ignoreEarlyTaps(dialog.lastChild);
  dialog.showModal();
}

const SETTLING = 400; // ms, a little longer than a double tap

/** A tap that was aimed at what was there before must not land on these new buttons. */
export function ignoreEarlyTaps(group) {
  clearTimeout(group.settling);
  group.classList.add("settling");
  group.settling = setTimeout(() => group.classList.remove("settling"), SETTLING);
}

export const openDialog = () => document.querySelector("dialog[open]");

export async function dialogsClosed() {
  while (openDialog()) await new Promise((resolve) => openDialog().addEventListener("close", resolve, { once: true }));
}
