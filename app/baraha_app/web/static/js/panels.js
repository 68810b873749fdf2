// What lies over the felt: the expert's hints, and how a hand ended.

import { cardFace } from "./cards.js";
import { byId, button, html, setChildren } from "./dom.js";
import { ignoreEarlyTaps } from "./notice.js";

/** `take` gets the move of a hint that is pressed. */
export function showHints(hints, meaning, take) {
  const row = ({ text, chance, move }) => {
    const share = `${Math.round(100 * chance)}%`;
    const properties = { type: "button", "--share": share, onclick: () => take(move) };
    return html("button", properties, html("span", {}, text), html("b", {}, share));
  };
  setChildren(byId("hints"), html("h2", {}, `The best moves, with your ${meaning}`), hints.map(row));
  ignoreEarlyTaps(byId("hints"));
  byId("hints").hidden = false;
}

export function hideHints() {
  byId("hints").hidden = true;
}

export function showOutcome({ outcome, players, you }, seats) {
  const row = ({ seat, cards, note }) =>
    html(
      "li",
      { class: seat === you && "mine", "--hue": seats.hue(seat) },
      html("span", { class: "who" }, players[seat].name),
      html(
        "span",
        { class: "shown" },
        cards.map((card) => cardFace(card, { small: true })),
      ),
      html("span", { class: "note" }, note),
    );
  const panel = byId("outcome");
  setChildren(
    panel,
    html("h2", { id: "headline" }, outcome.headline),
    html("p", {}, outcome.reason),
    outcome.rows.length > 0 && html("ol", {}, outcome.rows.map(row)),
  );
  panel.classList.toggle("well", outcome.well);
  panel.hidden = false;
}

export function hideOutcome() {
  byId("outcome").hidden = true;
}

export const endButtons = (nextLabel, { next, review, save }) => [
  button(nextLabel, { id: "next", class: "primary", onclick: next }, "Enter"),
  button("Review", { id: "open-review", onclick: review }, "V"),
  button("Save replay", { id: "save", onclick: save }),
];
