// The players around the felt. The person is at the bottom.

import { botFace, personFace } from "./art.js";
import { byId, html, setChildren } from "./dom.js";

export const TO_THE_RIGHT = 1;
export const TO_THE_LEFT = -1;

const SQUARENESS = 2.9; // of the rim: 2 would be an ellipse
const SAMPLES = 720;

export class Seats {
  /** `direction` says on which side of a player the next seat is. */
  constructor({ players, you }, direction) {
    this.you = you;
    this.direction = direction;
    this.nodes = players.map(({ name }, seat) => this.build(name, seat, players.length));
    setChildren(byId("seats"), this.nodes);
    byId("arena").classList.toggle("crowded", players.length > 7);
    this.arrange();
    new ResizeObserver(() => this.arrange()).observe(byId("seats"));
  }

  build(name, seat, count) {
    const mine = seat === this.you;
    const hue = mine ? 42 : 150 + (230 * (((seat - this.you + count) % count) - 0.5)) / (count - 1);
    const [, stem, number] = name.match(/^(.*?)( \d+)?$/); // A long name is cut short, but keeps its number.
    const extras = [html("span", { class: "score" }), html("span", { class: "dealer", title: "Dealer" }, "D")];
    return html(
      "div",
      { class: mine ? "seat mine" : "seat", "data-seat": seat, "--hue": Math.round(hue) },
      html("span", { class: "held" }),
      html("span", { class: "avatar" }, mine ? personFace() : botFace(), extras),
      html("span", { class: "name", title: name }, html("span", {}, stem), number),
      html("span", { class: "badge" }),
    );
  }

  arrange() {
    const { clientWidth, clientHeight } = byId("seats");
    const spots = alongRim(clientWidth / 2, clientHeight / 2, this.nodes.length);
    this.nodes.forEach((node, seat) => {
      const [x, y] = spots[(seat - this.you + spots.length) % spots.length];
      node.style.left = `${clientWidth / 2 + x * this.direction}px`;
      node.style.top = `${clientHeight / 2 + y}px`;
    });
  }

  /** Redraw a seat. `cards` are elements. */
  show(seat, { cards, badge = "", dealer = false, active = false, out = false }) {
    const node = this.nodes[seat];
    setChildren(node.querySelector(".held"), seat === this.you ? [] : cards);
    node.querySelector(".badge").textContent = badge;
    for (const [name, on] of Object.entries({ deals: dealer, active, out })) node.classList.toggle(name, on);
  }

  showScores(players, heading) {
    this.nodes.forEach((node, seat) => {
      const { score } = players[seat];
      Object.assign(node.querySelector(".score"), { textContent: score || "", title: `${heading}: ${score}` });
    });
  }

  place = (seat) => this.nodes[seat].querySelector(".avatar").getBoundingClientRect();
  cardsOf = (seat) => [...this.nodes[seat].querySelectorAll(".held .card")];
  hue = (seat) => this.nodes[seat].style.getPropertyValue("--hue");
}

/** `count` points equally far apart along the rim, from the bottom and on by the right. */
function alongRim(halfWidth, halfHeight, count) {
  const bend = (value) => Math.sign(value) * Math.abs(value) ** (2 / SQUARENESS);
  const rim = Array.from({ length: SAMPLES + 1 }, (_, step) => {
    const angle = (2 * Math.PI * step) / SAMPLES;
    return [halfWidth * bend(Math.sin(angle)), halfHeight * bend(Math.cos(angle))];
  });
  let length = 0;
  const travelled = rim.map(
    ([x, y], step) => (length += step && Math.hypot(x - rim[step - 1][0], y - rim[step - 1][1])),
  );
  return Array.from(
    { length: count },
    (_, seat) => rim[travelled.findIndex((far) => far >= (length * seat) / count - 0.01)],
  );
}
