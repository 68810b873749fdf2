// Opening a review over the lobby or the table: of a match's hand, of a saved file, or of bots at play.

import { api } from "./api.js";
import { byId, button, html, setChildren } from "./dom.js";
import { clearNotice, showNotice } from "./notice.js";
import { mistakesIn, points, Review } from "./review.js";
import { beginPractice } from "./tab.js";

let open = null;
let covered = null; // the screen to go back to

export const isReviewing = () => open !== null;

function show(hand, { buttons = [], ...options } = {}) {
  covered ??= { screen: document.querySelector("main:not([hidden])"), focus: document.activeElement };
  covered.screen.hidden = true;
  byId("review").hidden = false;
  open?.close();
  const back = button("Close", { id: "close-review", onclick: close }, "Esc");
  const tryAgain = async (movesMade) => {
    try {
      beginPractice((await api.practise(hand.replay, movesMade)).id);
      location.reload();
    } catch (error) {
      const okay = button("OK", { onclick: () => clearNotice(error.message) });
      showNotice(error.message, okay);
    }
  };
  return (open = new Review(byId("review"), hand, { buttons: [...buttons, back], tryAgain, ...options }));
}

function close() {
  open.close();
  byId("review").hidden = true;
  covered.screen.hidden = false;
  covered.focus.focus();
  open = covered = null;
}

addEventListener("keydown", ({ key }) => key === "Escape" && open && close());

export const reviewFile = async (file) => show(await api.reviewFile(file));

export async function watch(table) {
  const hand = await api.watch(table);
  const onclick = async ({ currentTarget }) => {
    currentTarget.disabled = true;
    await watch(table).catch((error) => (open.told.textContent = error.message));
    currentTarget.disabled = false;
  };
  show(hand, { playing: true, buttons: [button("New deal", { id: "watch-again", onclick })] });
}

export async function reviewMatch(state, number = state.number) {
  const review = show(await api.review(state, number));
  if (review.hand.judged && !state.practice) summarise(review, state, number).catch(() => {}); // The table says why.
}

/** The match's hands, newest first, as each one's review comes in. */
async function summarise(review, state, shown) {
  const [total, list] = [html("p", { id: "match-summary" }), html("ol", { id: "hands" })];
  review.side.append(html("h2", {}, "This match"), total, list);
  const sums = { hands: 0, won: 0, marked: 0, lost: 0 };
  for (const number of state.finished.toReversed()) {
    const hand = await api.review(state, number);
    if (open !== review) return;
    const [mistakes, won] = [mistakesIn(hand), hand.frames.at(-1).chance];
    const lost = mistakes.reduce((sum, { loss }) => sum + loss, 0);
    for (const [name, more] of Object.entries({ hands: 1, won, marked: mistakes.length, lost })) sums[name] += more;
    const words = [
      html("b", {}, `Hand ${number}: ${won > 0.99 ? "won" : won > 0.01 ? "shared" : "lost"}`),
      html("span", {}, `${mistakes.length} marked, ${points(lost)} given up`),
    ];
    const properties = { type: "button", class: "jump", "aria-current": number === shown && "true" };
    list.append(html("li", {}, html("button", { ...properties, onclick: () => reviewMatch(state, number) }, words)));
    const wins = Math.round(100 * sums.won) / 100;
    setChildren(total, `You won ${wins} of ${sums.hands}, and gave up ${points(sums.lost / sums.hands)} a hand.`);
  }
}
