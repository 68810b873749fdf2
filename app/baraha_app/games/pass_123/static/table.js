// The table of 1-2-3 Pass: a card goes left on each shout, until the hands come down.

import { ringOfArrows } from "../../js/art.js";
import { cardBack, cardFace } from "../../js/cards.js";
import { byId, button, html, setChildren } from "../../js/dom.js";
import { keepingFocus } from "../../js/input.js";
import { flyAcross, flyIn, pop, shake, sleep } from "../../js/motion.js";
import { closeRecord } from "../../js/record.js";
import { untilInView } from "../../js/screens.js";
import { TO_THE_LEFT } from "../../js/seats.js";
import { sentences, SHARED_KEYS, Table } from "../../js/table.js";
import { Beat } from "./beat.js";
import { Pile } from "./pile.js";

const UNTIMED_SHOUT = 0.75; // seconds, at the normal pace

export default class TablePass extends Table {
  static direction = TO_THE_LEFT;
  static highScoreWins = false;
  static emblem = [44, 45, 47, 46];
  static keys = [
    ["1 to 4", "passes that card"],
    ["W", "switches between looking at your cards and watching the table"],
    ["Space", "slaps the table, as does a tap on it"],
    ...SHARED_KEYS,
  ];

  watching = this.notes.watching ?? false;
  beat = null; // the one that is running
  news = ""; // what the latest pass brought

  constructor(match, signal) {
    super(match, signal);
    this.pile = new Pile(this.seats);
    this.shout = html("div", { class: "shout" });
    this.tally = html("div", { class: "tally" });
    setChildren(byId("centre"), this.shout, html("div", { class: "idle" }, ringOfArrows(), this.tally), this.pile.node);
    const onPress = (event) => {
      if (this.beat || (this.phase === "slap" && !event.target.closest(".panel"))) this.slap(event.timeStamp);
    };
    byId("arena").addEventListener("pointerdown", onPress, { signal });
    signal.addEventListener("abort", () => this.endBeat());
  }

  /** All of this round's. The page keeps the count, so that a reload forgives none. */
  get falseStarts() {
    const { round, count } = this.notes.falseStarts ?? {};
    return Math.max(round === this.state.number ? count : 0, this.state.prompt?.false_starts ?? 0);
  }

  // Drawing

  draw(table, origin) {
    const { outcome, chosen, seats, waiting_for: waitingFor } = this.state;
    const rows = (!this.showing && outcome?.rows) || [];
    seats.forEach((_, seat) => {
      const set = rows.find((row) => row.seat === seat)?.cards;
      const cards = set?.length ? set.map((card) => cardFace(card, { small: true })) : table.hand.map(cardBack);
      this.seats.show(seat, { cards, dealer: seat === table.dealer, active: !this.showing && waitingFor.includes(seat) });
    });
    this.tally.textContent = `${table.passes} of ${table.limit} passes`;
    this.hand.show(table.hand, origin);
    this.hand.lift(chosen && !this.showing ? [chosen.slot] : []);
    this.shout.textContent = "";
    if (this.showing) return;
    // The pile is whatever the server says, however the page came here. In mid-race it stays as it is.
    if (this.isAwaitingOthersSlaps) return;
    byId("room").dataset.gaze = byId("room").dataset.cue = "";
    this.pile.keepOnly(rows.map(({ seat }) => seat));
    for (const { seat } of rows) this.pile.land(seat, { atOnce: true });
  }

  get isAwaitingOthersSlaps() {
    const { prompt, outcome, number } = this.state;
    return !prompt && !outcome && this.slappedIn === number;
  }

  async animate(step, tell) {
    const { events, table } = step;
    const ofKind = (wanted) => events.filter(({ kind }) => kind === wanted);
    if (ofKind("shout").length) return this.passCards(step, tell);
    tell();
    if (ofKind("deal").length) await this.dealOut(table);
    else await this.finishPile(ofKind("land").map(({ seat }) => seat));
  }

  async dealOut(table) {
    this.news = "";
    this.pile.keepOnly([]);
    this.say("Dealing…");
    const middle = this.pile.node.getBoundingClientRect();
    const deck = new DOMRect(middle.x - 20, middle.y - 28, 40, 56);
    this.draw(table, deck);
    this.state.seats.forEach((_, seat) => {
      this.seats.cardsOf(seat).forEach((node, index) => flyIn(node, deck, { delay: 70 * index }));
    });
    await this.letCardsLand();
  }

  /** Until the first hand would show, the page does just the same here as in a race. */
  async passCards(step, tell) {
    const { you, seats, steps } = this.state;
    const slot = step.events.find(({ kind }) => kind === "pass").number;
    const isLatest = step === steps.at(-1) && !this.backlog.some((state) => state.steps.length);
    if (isLatest && !seats[you].away) {
      await this.runBeat(null, { slot, watch: step.events.some(({ kind }) => kind === "watch") });
    }
    if (this.signal.aborted) return;
    tell();
    seats.forEach((_, seat) => {
      const origin = seat === you ? this.hand.place(slot) : this.seats.place(seat);
      const next = (seat + 1) % seats.length;
      if (origin && next !== you) flyAcross(cardBack(), origin, this.seats.place(next));
    });
    byId("room").dataset.gaze = "";
    this.draw(step.table, this.seats.place((you + seats.length - 1) % seats.length));
    this.news = sentences(step).slice(1).join(" ");
    await this.letCardsLand();
  }

  async letCardsLand() {
    if (this.state.prompt?.kind !== "slap") await sleep(350); // Four of a kind is a cue, and its clock must not wait.
  }

  async finishPile(order) {
    this.shout.textContent = "";
    this.pile.keepOnly(order);
    for (const seat of order.slice(this.pile.landed.length)) {
      if (this.signal.aborted) return;
      this.pile.land(seat);
      await sleep(Math.min(220, 1100 / order.length));
    }
    await sleep(900 * this.pace);
  }

  // Asking

  ask(prompt) {
    const passing = prompt.kind === "pass";
    if (prompt.race && this.notes.raced !== this.state.question) return this.race(prompt);
    this.say(passing ? `${this.news} ${prompt.text}` : prompt.text, passing ? "" : "urgent");
    this.hand.enable(passing);
    this.offerControls();
    if (!prompt.race) return;
    // The person has seen this race begin, before a reload. They know what is coming, so their time is drawn.
    byId("room").dataset.cue = prompt.race.complete ? "cards" : "pile";
    if (!prompt.race.complete) this.pile.land(prompt.race.hands[0].seat, { atOnce: true });
  }

  /** The same controls stay in their places from the pass through the shout. Only `canSlap` lets one be used in it. */
  offerControls({ canSlap = false } = {}) {
    const { may_watch: mayWatch, timed } = this.state.table;
    const gaze = (label, watching) => {
      const properties = {
        id: watching ? "watch" : "look",
        "aria-pressed": `${this.watching === watching}`,
        disabled: this.phase !== "pass",
        onclick: () => this.setGaze(watching),
      };
      return button(label, properties, watching !== this.watching && "W");
    };
    const gazes = [gaze("Look at cards", false), gaze("Watch table", true)];
    const slap = {
      id: "slap",
      disabled: !this.isAsking && !canSlap,
      onpointerdown: (event) => this.slap(event.timeStamp),
      // A click with no pointer behind it comes from Enter or from assistive technology.
      onclick: (event) => event.detail === 0 && this.slap(event.timeStamp),
    };
    this.offer(
      mayWatch && html("div", { class: "switch", role: "group", "aria-label": "Where you look during the pass" }, gazes),
      (timed || this.phase === "slap") && button("Slap!", slap, "Space"),
    );
  }

  setGaze(watching) {
    if (this.phase !== "pass") return;
    this.watching = watching;
    this.note({ watching });
    this.offerControls();
    this.say(
      watching
        ? "You will see the pile at once, but not the card you get."
        : "You will see the card you get, but the pile late.",
    );
  }

  pick(slot) {
    this.hand.lift([slot]);
    this.answer({ kind: "pass", slot, watch: this.watching, false_starts: this.falseStarts });
  }

  // The shout and the race

  async race({ race, text }) {
    const { question, chosen } = this.state;
    this.rest();
    const seconds = await this.runBeat({ ...race, text }, chosen, () => this.note({ raced: question }));
    if (seconds === undefined || question !== this.state.question) return;
    this.phase = "slap";
    this.sendSlap(seconds);
  }

  sendSlap(seconds) {
    // Among friends the answer may be a while coming. It will put this hand in its true place in the pile.
    this.slappedIn = this.state.number;
    this.shout.textContent = "";
    if (this.state.friends) this.pile.land(this.state.you);
    this.answer({ kind: "slap", seconds, false_starts: this.falseStarts });
  }

  /** Gives the seconds from the cue to the slap; null if there was no race; and undefined if it was broken off. */
  async runBeat(race, chosen, onStart = () => {}) {
    const turn = (this.turnToRun = {});
    await untilInView("room"); // Nobody is timed on a pile that they cannot see.
    if (turn !== this.turnToRun) return undefined;
    onStart();
    const { timed, shout, false_start: penalty } = this.state.table;
    const beat = new Beat({
      word: (word) => {
        this.shout.textContent = word;
        pop(this.shout);
      },
      cue: () => {
        this.shout.textContent = race.complete ? "Slap!" : "";
        byId("room").dataset.cue = race.complete ? "cards" : "pile";
        this.say(race.text, "urgent");
      },
      land: (seat, how) => this.pile.land(seat, how),
      falseStart: () => {
        this.note({ falseStarts: { round: this.state.number, count: this.falseStarts + 1 } });
        this.say(`False start! That adds ${penalty} s to your time this round.`, "refused");
        shake(byId("message"));
      },
    });
    if (chosen) {
      this.hand.lift([chosen.slot]);
      this.seats.showNobodyActive();
      byId("room").dataset.gaze = chosen.watch ? "table" : "cards";
      this.say(timed ? "Slap if you see a hand go down." : "");
    }
    this.clock.hide();
    this.offerControls({ canSlap: true });
    this.setBeat(timed ? beat : null);
    const reaction = await beat.run(timed ? shout : UNTIMED_SHOUT * this.pace, race);
    if (this.beat === beat) this.setBeat(null);
    return reaction;
  }

  /** The race does not wait, so nothing may be opened over a beat. */
  setBeat(beat) {
    this.beat = beat;
    if (beat) closeRecord();
    const controls = ["show-players", "rules", "show-record", "leave"].map(byId);
    keepingFocus(
      () => controls.forEach((control) => (control.disabled = Boolean(beat))),
      () => byId("hand"),
    );
  }

  endBeat() {
    this.turnToRun = null;
    this.beat?.finish(undefined);
    this.setBeat(null);
  }

  /** Whatever ends the question ends its race too, as when the table has gone on without this person. */
  rest() {
    if (this.pile) this.endBeat();
    super.rest();
  }

  slap(time) {
    if (this.beat) this.beat.slap(time);
    else if (this.phase === "slap") this.sendSlap(null);
    else if (this.phase === "pass") this.say("There is no pile yet. Pick a card to pass.");
  }

  // Hints and keys

  light(move) {
    this.lightUp(move.kind === "slap" ? [byId("slap")] : [this.hand.buttons[move.slot], byId(move.watch ? "watch" : "look")]);
  }

  takeHint(move) {
    if (move.kind === "slap") return;
    this.setGaze(move.watch);
    this.light(move);
    this.say(`Pass the card that is lit, and you will ${move.watch ? "watch the table" : "look at your cards"}.`);
    this.hand.buttons[move.slot].focus();
  }

  onKey(key, event, belongsToControl) {
    if (key === " " && (this.beat || !belongsToControl)) this.slap(event.timeStamp);
    else if (key === "w" && this.state.table.may_watch) this.setGaze(!this.watching);
    else if (/^[1-4]$/.test(key)) this.hand.press(key - 1);
    else return false;
    return true;
  }
}
