// The review screen's three uses: a hand of a match, a saved file, and bots at play.

import { api } from "./api.js";
import { byId, button, html, setChildren } from "./dom.js";
import { PACES } from "./motion.js";
import { showError } from "./notice.js";
import { mistakesIn, Review } from "./review.js";
import { go, goBack, keepForReload, showScreen } from "./screens.js";

const HANDS_SUMMED_UP = 50;

/** Open the screen at once, so that it can be closed, and fill it when `coming` has come. Gives the review, or null. */
async function show(coming, { signal, parent = "/", data, waiting = "Looking back over it…", ...options }) {
  const root = byId("review");
  const close = button("Close", { id: "close-review", onclick: () => goBack(parent) }, "Esc");
  const heading = html("h1", { tabindex: -1, role: "status" }, waiting);
  root.className = "";
  delete root.dataset.frame;
  setChildren(root, html("header", {}, heading, close));
  showScreen("review");
  heading.focus();
  addEventListener("keydown", ({ key, repeat }) => key === "Escape" && !repeat && close.click(), { signal });
  let hand;
  try {
    hand = await coming;
  } catch (error) {
    if (!signal.aborted) heading.textContent = error.message;
    return null;
  }
  let trying = false;
  const tryAgain = async (movesMade) => {
    if (trying) return;
    trying = true;
    try {
      const { id } = await api.practise({ replay: hand.replay, moves_made: movesMade, pace: options.pace?.() }, signal);
      keepForReload({ ...data, frame: movesMade }); // Back from the practice comes to this very move.
      go(`/table/${id}`, { isNew: true });
    } catch (error) {
      trying = false;
      showError(error);
    }
  };
  const buttons = [...(options.buttons?.(hand) ?? []), close];
  return new Review(root, hand, { buttons, tryAgain, signal, frame: data.frame, dwell: options.dwell });
}

export async function reviewFile(data, signal) {
  const buttons = ({ replay, you, judged }) => {
    if (!judged || replay.people.length < 2) return [];
    const option = ({ seat }) => html("option", { value: seat, selected: seat === you }, replay.names[seat]);
    const onchange = ({ target }) => go("/replay", { content: data.content, seat: target.value }, { replace: true });
    return [html("select", { id: "whose", "aria-label": "Whose moves to review", onchange }, replay.people.map(option))];
  };
  await show(api.reviewFile(new Blob([data.content]), data.seat, signal), { signal, data, buttons });
}

export async function watchBots(data, signal) {
  const buttons = () => [button("New deal", { id: "watch-again", onclick: () => go("/watch", data, { replace: true }) })];
  const options = { signal, data, buttons, waiting: "Dealing…", dwell: PACES[data.pace] };
  (await show(api.watch(data.table, signal), options))?.togglePlay();
}

export async function reviewHand(match, number, data, signal) {
  const options = { signal, data, parent: `/table/${match.id}`, pace: () => match.state?.pace };
  const review = await show(api.review(match.id, number, signal), options);
  if (review && !match.state?.practice) await listHands(review, match.id, number, signal).catch(showError);
}

/** The match's hands, newest first. Where moves are judged, each gets its count of mistakes as its review comes in. */
async function listHands(review, id, shown, signal) {
  const hands = (await api.hands(id, signal)).reverse();
  const total = html("p", { id: "match-summary" });
  const notes = hands.map(() => html("span"));
  const row = ({ number, result }, index) => {
    const onclick = () => go(`/table/${id}/hand/${number}`, {}, { replace: true });
    const properties = { type: "button", class: "jump", "aria-current": number === shown && "true", onclick };
    return html("li", {}, html("button", properties, html("b", {}, `${review.hand.deal} ${number}: ${result}`), notes[index]));
  };
  review.side.append(html("h2", {}, "This match"), total, html("ol", { id: "hands" }, hands.map(row)));
  if (!review.hand.judged) return;
  const mistakes = (count) => `${count || "no"} clear ${count === 1 ? "mistake" : "mistakes"}`;
  let [won, made] = [0, 0];
  for (const [index, { number }] of hands.slice(0, HANDS_SUMMED_UP).entries()) {
    const hand = await api.review(id, number, signal);
    notes[index].textContent = mistakes(mistakesIn(hand).length);
    won += hand.frames.at(-1).chance;
    made += mistakesIn(hand).length;
    total.textContent = `You won ${Math.round(100 * won) / 100} of ${index + 1}, with ${mistakes(made)}.`;
  }
}
