// What lies over the felt: a hint, and how a hand ended.

import { cardFace } from "./cards.js";
import { byId, html, setChildren } from "./dom.js";
import { adviceWords } from "./review.js";

/** `light` gets the move of the row that is pointed at, and `take` that of a row that is pressed. Neither plays it. */
export function showHints({ moves, assumes }, { light, take }) {
  const lightAdvised = () => byId("hints").hidden || light(moves[0].move);
  const row = (option) => {
    const point = () => light(option.move);
    const listeners = { onpointerenter: point, onfocus: point, onpointerleave: lightAdvised };
    const properties = { type: "button", class: option.standing, onclick: () => take(option.move), ...listeners };
    return html("button", properties, adviceWords(option));
  };
  setChildren(byId("hints"), moves.map(row), html("p", {}, assumes));
  byId("hints").hidden = false;
  byId("hints").firstChild.focus({ preventScroll: true });
  lightAdvised();
}

export function hideHints() {
  byId("hints").hidden = true;
}

export function showOutcome({ outcome, seats: players, you }, seats) {
  const row = ({ seat, cards, note, lost }) =>
    html(
      "li",
      { class: [seat === you && "mine", lost && "lost"].filter(Boolean).join(" "), "--hue": seats.hue(seat) },
      html("span", { class: "who" }, players[seat].name),
      html(
        "span",
        { class: "shown" },
        cards.map((card) => cardFace(card, { small: true })),
        lost && html("span", { class: "tag" }, "Last"),
      ),
      html("span", { class: "note" }, note),
    );
  const panel = byId("outcome");
  setChildren(
    panel,
    html("h2", { id: "headline" }, outcome.headline),
    html("p", {}, outcome.reason),
    outcome.rows.length > 0 && html("ol", {}, outcome.rows.map(row)),
    outcome.timing && html("p", { class: "timing" }, outcome.timing),
  );
  panel.classList.toggle("well", outcome.well);
  panel.hidden = false;
}

export function hideOutcome() {
  byId("outcome").hidden = true;
}
