// What the page has to say or ask apart from the game: trouble with the server, and questions in a dialog.

import { byId, button, html, setChildren } from "./dom.js";
import { newQuestion } from "./input.js";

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

/** Tell of a request that failed. One that was called off needs no word. */
export function showError(error) {
  if (error.name === "AbortError") return;
  showNotice(error.message, button("OK", { onclick: () => clearNotice(error.message) }));
}

export function showDialog(dialog) {
  newQuestion();
  dialog.addEventListener("close", newQuestion, { once: true });
  dialog.showModal();
}

/** Ask in a dialog. Each answer is a label, an id and what it does. `safe` labels the answer that does nothing. */
export function ask(question, answers, safe) {
  const dialog = byId("question");
  const answer = ([label, id, action]) => {
    const onclick = () => {
      dialog.close();
      action();
    };
    return button(label, { id, onclick });
  };
  const stay = button(safe, { id: "stay", class: "primary", autofocus: true, onclick: () => dialog.close() });
  setChildren(dialog, html("p", { id: "asked" }, question), html("div", { class: "answers" }, answers.map(answer), stay));
  showDialog(dialog);
}

export const openDialog = () => document.querySelector("dialog[open]");
