// The table of 1234: the count in the middle, and cards picked to beat it.

import { cardBack, cardFace } from "../../js/cards.js";
import { byId, button, html, setChildren } from "../../js/dom.js";
import { flyIn, pop, sleep } from "../../js/motion.js";
import { TO_THE_RIGHT } from "../../js/seats.js";
import { sentences, SHARED_KEYS, Table } from "../../js/table.js";

// How long each kind of step stays on view at the normal pace, in ms.
const DWELL = { cut: 2200, deal: 1300, raise: 1000, pass: 1100, drop: 1100, draw: 450 };
const AFTER_A_PERSON = 250; // They took their own time, so their move needs no more than to land.

export default class Table1234 extends Table {
  static direction = TO_THE_RIGHT;
  static highScoreWins = true;
  static emblem = [3, 6, 8, 13];
  static keys = [
    ["1 to 5", "picks cards, and Enter plays them"],
    ["U or P", "puts the count up or passes, when the cards could do either"],
    ["0 to 3", "draws that many"],
    ["S", "skips the pauses until your turn"],
    ...SHARED_KEYS,
  ];

  picked = []; // cards
  way = null; // of playing them, if a hint has said
  skipping = false;

  constructor(match, signal) {
    super(match, signal);
    this.stock = html("div", { class: "stock" });
    this.count = html("div", { class: "count" });
    this.plays = html("div", { class: "plays" });
    setChildren(byId("centre"), this.count, html("div", { class: "piles" }, this.stock, this.plays));
  }

  draw(table) {
    const undealt = table.count === null;
    setChildren(this.stock, table.stock > 0 && cardBack(), html("span", { class: "left" }, `${table.stock} left`));
    setChildren(
      this.count,
      html("small", {}, undealt ? "High card deals" : "Count"),
      !undealt && [html("strong", { id: "count" }, table.count), html("span", {}, `Next: ${table.needed}`)],
    );
    setChildren(
      this.plays,
      table.plays.map((cards) =>
        html(
          "div",
          { class: "play" },
          cards.map((card) => cardFace(card)),
        ),
      ),
    );
    table.seats.forEach(({ size, shown, badge, still_in: stillIn }, seat) => {
      const backs = Array.from({ length: stillIn ? size : 0 }, cardBack);
      const cards = shown.length ? shown.map((card) => cardFace(card, { small: true })) : backs;
      this.seats.show(seat, {
        cards,
        badge,
        dealer: seat === table.dealer,
        active: seat === table.turn,
        out: !stillIn,
      });
    });
    const mine = table.seats[this.state.you];
    this.hand.show(undealt ? mine.shown : table.hand, this.stock.getBoundingClientRect());
    byId("hand").classList.toggle("set-aside", !mine.still_in);
  }

  async animate(step, tell) {
    const { events, table } = step;
    const lines = sentences(step);
    tell();
    const { kind, seat, cards, number } = events[0];
    const mine = seat === this.state.you;
    const origins = cards.map((card) =>
      mine ? this.hand.place(this.hand.cards.indexOf(card)) : this.seats.place(seat),
    );
    this.picked = [];
    this.draw({ ...table, turn: kind === "cut" || kind === "deal" ? null : seat });
    const stock = this.stock.getBoundingClientRect();
    const fromStock = (nodes) => nodes.forEach((node, index) => flyIn(node, stock, { delay: 70 * index }));
    const played = [...(this.plays.lastChild?.children ?? [])];
    if (kind === "raise" || kind === "pass")
      played.forEach((node, index) => flyIn(node, origins[index], { delay: 40 * index }));
    else if (kind === "draw") fromStock(number ? this.seats.cardsOf(seat).slice(-number) : []);
    else if (kind !== "drop") [played, ...table.seats.map((_, each) => this.seats.cardsOf(each))].forEach(fromStock);
    if (kind === "raise") pop(byId("count"));
    if (kind !== "draw" || mine) this.say(kind === "cut" ? lines.at(-1) : lines.join(" "));
    if (mine && (kind === "raise" || kind === "pass")) return;
    const player = this.state.seats[seat];
    if (player.person && !player.away && !mine && kind !== "cut" && kind !== "deal") return this.pause(AFTER_A_PERSON);
    if (!byId("skip"))
      this.offer(button("Skip ahead", { id: "skip", class: "quiet", onclick: () => this.skip() }, "S"));
    await this.pause(DWELL[kind]);
  }

  pause(ms) {
    if (this.skipping) return null;
    // Friends who skipped ahead have moved again, so this page catches up.
    const isBehind = this.backlog.some(({ steps, seats }) => steps.some(({ events }) => seats[events[0].seat].person));
    return Promise.race([sleep(ms * this.pace * (isBehind && this.state.friends ? 0.3 : 1)), new Promise((resolve) => (this.wake = resolve))]);
  }

  skip() {
    this.skipping = true;
    this.wake?.();
  }

  settle() {
    if (this.settledAt !== this.state.question) [this.picked, this.way] = [[], null];
    this.settledAt = this.state.question;
    super.settle();
    if (this.phase !== "busy") this.skipping = false;
  }

  ask(prompt) {
    this.say(prompt.text);
    if (prompt.kind === "play") {
      this.hand.enable(true);
      this.offerPlays();
    } else if (prompt.kind === "drop") {
      this.offer(
        button("Drop out", { id: "drop", class: "primary", onclick: () => this.answer({ kind: "drop" }) }, "Enter"),
      );
    } else {
      const draw = (_, count) => {
        const onclick = () => this.answer({ kind: "draw", count });
        return button(
          `Draw ${count}`,
          { id: `draw-${count}`, class: count === prompt.most && "primary", onclick },
          `${count}`,
        );
      };
      this.offer(...Array.from({ length: prompt.most + 1 }, draw));
    }
  }

  pick(slot, { onTheCard }) {
    const card = this.hand.cards[slot];
    this.picked = this.hand.cards.filter((each) => this.picked.includes(each) !== (each === card));
    this.way = null;
    this.dismissHints();
    this.offerPlays();
    if (!onTheCard) this.focusAnswer();
  }

  /** So that Enter plays the cards that are picked. */
  focusAnswer() {
    (byId("actions").querySelector(".primary:enabled") ?? byId("hand")).focus({ preventScroll: true });
  }

  /** A button for each way in which the picked cards may be played. If there is none, the server will say why. */
  offerPlays() {
    const cards = this.picked;
    const { plays, values, text } = this.state.prompt;
    const slots = cards.map((card) => this.hand.cards.indexOf(card));
    const total = slots.reduce((sum, slot) => sum + values[slot], 0);
    this.hand.lift(slots);
    const ways = plays.filter((play) => String(play.cards) === String(cards) && (this.way ?? play.way) === play.way);
    const play = (way) => () => this.answer({ kind: "play", cards, way });
    if (ways.length > 1) {
      this.say("These cards can raise or pass. Which?");
      this.offer(
        ...ways.map(({ way, label }) => button(label, { id: way, onclick: play(way) }, way === "raise" ? "U" : "P")),
      );
    } else {
      const sum = `That makes ${total}${ways.length ? "" : `, and a raise needs ${this.state.table.needed}`}.`;
      this.say(ways[0]?.way === "pass" ? "That is a pass play." : cards.length ? sum : text);
      const properties = { id: "play", class: ways.length ? "primary" : "primary doubtful", disabled: !cards.length };
      this.offer(button(ways[0]?.label ?? "Play", { ...properties, onclick: play(ways[0]?.way) }, "Enter"));
    }
  }

  /** The cards of a play, or the button of any other move. */
  controlsFor({ kind, cards, count }) {
    if (kind === "play") return cards.map((card) => this.hand.buttons[this.hand.cards.indexOf(card)]);
    return [byId(kind === "draw" ? `draw-${count}` : "drop")];
  }

  light(move) {
    this.lightUp(this.controlsFor(move));
  }

  takeHint(move) {
    if (move.kind !== "play") return this.controlsFor(move)[0].focus();
    [this.picked, this.way] = [move.cards, move.way];
    this.offerPlays();
    this.focusAnswer();
  }

  onKey(key) {
    const id = { u: "raise", p: "pass", s: "skip" }[key] ?? `draw-${key}`;
    if (byId(id)) byId(id).click();
    else if (this.phase === "play" && /^[1-5]$/.test(key)) this.hand.press(key - 1);
    else return false;
    return true;
  }
}
