// Opening a review over the lobby or the table: of a match's hand, of a saved file, or of bots at play.

import { api } from "./api.js";
import { byId, button, html, setChildren } from "./dom.js";
import { clearNotice, showNotice } from "./notice.js";
import { mistakesIn, points, Review } from "./review.js";
import { beginPractice } from "./tab.js";

let open = null;
let covered = null; // the screen to go back to

let asked = 0;

export const isReviewing = () => open !== null;

/** The person has moved on, so a review that is still on its way must not open over what they do now. */
export const forgetAskedReviews = () => (asked += 1);

async function showWhenReady(answer, options) {
  const own = forgetAskedReviews();
  const hand = await answer;
  return own === asked ? show(hand, options) : null;
}

function show(hand, { buttons = [], ...options } = {}) {
  covered ??= { screen: document.querySelector("main:not([hidden])"), focus: document.activeElement };
  covered.screen.hidden = true;
  byId("review").hidden = false;
  open?.close();
  const back = button("Close", { id: "close-review", onclick: close }, "Esc");
  let trying = false;
  const tryAgain = async (movesMade) => {
    if (trying) return;
    trying = true;
    try {
      const replaced = beginPractice((await api.practise(hand.replay, movesMade)).id);
      if (replaced) await api.leave(replaced).catch(() => {});
      location.reload();
    } catch (error) {
      trying = false;
      const okay = button("OK", { onclick: () => clearNotice(error.message) });
      showNotice(error.message, okay);
    }
  };
  return (open = new Review(byId("review"), hand, { buttons: [...buttons, back], tryAgain, ...options }));
}

function close() {
  forgetAskedReviews();
  open.close();
  byId("review").hidden = true;
  covered.screen.hidden = false;
  covered.focus.focus();
  open = covered = null;
}

addEventListener("keydown", ({ key }) => key === "Escape" && open && close());

export const reviewFile = async (file) => showWhenReady(api.reviewFile(new Blob([await file.arrayBuffer()])));

export async function watch(table) {
  const onclick = async ({ currentTarget }) => {
    currentTarget.disabled = true;
    await watch(table).catch((error) => open?.told.replaceChildren(error.message));
    currentTarget.disabled = false;
  };
  await showWhenReady(api.watch(table), { playing: true, buttons: [button("New deal", { id: "watch-again", onclick })] });
}

export async function reviewMatch(state, number = state.number) {
  const review = await showWhenReady(api.review(state, number));
  if (review?.hand.judged && !state.practice) summarise(review, state, number).catch(() => {}); // The table says why.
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
