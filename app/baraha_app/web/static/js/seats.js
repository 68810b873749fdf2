// The players around the felt. The person is at the bottom.

import { botFace, personFace } from "./art.js";
import { byId, html, setChildren } from "./dom.js";

export const TO_THE_RIGHT = 1;
export const TO_THE_LEFT = -1;

const SQUARENESS = 2.9; // of the rim: 2 would be an ellipse
const SAMPLES = 720;

/** The person's own seat is gold, and the others go through the spectrum from there. */
export const hueOf = (seat, you, count) =>
  seat === you ? 42 : Math.round(150 + (230 * (((seat - you + count) % count) - 0.5)) / (count - 1));

export class Seats {
  /** `direction` says on which side of a player the next seat is. */
  constructor({ seats: players, you }, direction, signal) {
    this.you = you;
    this.direction = direction;
    this.nodes = players.map((_, seat) => this.build(seat, players.length));
    setChildren(byId("seats"), this.nodes);
    byId("arena").classList.toggle("crowded", players.length > 7);
    this.arrange();
    const observer = new ResizeObserver(() => this.arrange());
    observer.observe(byId("seats"));
    signal.addEventListener("abort", () => observer.disconnect());
  }

  build(seat, count) {
    const mine = seat === this.you;
    const extras = [html("span", { class: "score" }), html("span", { class: "dealer", title: "Dealer" }, "D")];
    return html(
      "div",
      { class: mine ? "seat mine" : "seat", "data-seat": seat, "--hue": hueOf(seat, this.you, count) },
      html("span", { class: "held" }),
      html("span", { class: "avatar" }, botFace(), extras),
      html("span", { class: "name" }),
      html("span", { class: "badge" }),
    );
  }

  /** Who is in each seat may change: a person, a bot, or a bot that stands in for a person. */
  showPlayers({ seats }) {
    seats.forEach(({ name, person, connected, away }, seat) => {
      const node = this.nodes[seat];
      const [, stem, number] = name.match(/^(.*?)( \d+)?$/); // A long name is cut short, but keeps its number.
      setChildren(node.querySelector(".name"), html("span", {}, stem), number);
      node.querySelector(".face").replaceWith(person && !away ? personFace() : botFace());
      node.classList.toggle("absent", person && !connected && !away);
      node.title = name + (away ? ": a bot is standing in" : person && !connected ? ": not connected" : "");
    });
  }

  showNobodyActive() {
    for (const node of this.nodes) node.classList.remove("active");
  }

  arrange() {
    const { clientWidth, clientHeight } = byId("seats");
    const inARow = getComputedStyle(byId("seats")).getPropertyValue("--in-a-row").trim() === "1";
    const spots = (inARow ? acrossTheTop : alongRim)(clientWidth / 2, clientHeight / 2, this.nodes.length);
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

/** The first point at the bottom, and the others side by side along the top, from the right. */
function acrossTheTop(halfWidth, halfHeight, count) {
  const others = Array.from({ length: count - 1 }, (_, place) => [halfWidth * (1 - (2 * place + 1) / (count - 1)), -halfHeight]);
  return [[0, halfHeight], ...others];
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
