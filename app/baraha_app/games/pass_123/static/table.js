// The table of 1-2-3 Pass: a card goes left on each shout, until the hands come down.

import { api } from "../../js/api.js";
import { ringOfArrows } from "../../js/art.js";
import { cardBack, cardFace } from "../../js/cards.js";
import { byId, button, html, setChildren } from "../../js/dom.js";
import { flyAcross, flyIn, pop, shake, sleep } from "../../js/motion.js";
import { dialogsClosed } from "../../js/notice.js";
import { toggleRecord } from "../../js/record.js";
import { TO_THE_LEFT } from "../../js/seats.js";
import { keepNotes, notes } from "../../js/tab.js";
import { SHARED_KEYS, Table } from "../../js/table.js";
import { Beat } from "./beat.js";
import { Pile } from "./pile.js";

const UNTIMED_SHOUT = 0.75; // seconds

export default class TablePass extends Table {
  static direction = TO_THE_LEFT;
  static emblem = [44, 45, 47, 46];
  static keys = [
    ["1 to 4", "passes that card"],
    ["W", "switches between looking at your cards and watching the table"],
    ["Space", "slaps the table, as does a tap on it"],
    ...SHARED_KEYS,
  ];

  watching = notes().watching ?? this.state.table.watching;
  beat = null;
  news = ""; // what the latest pass brought

  /** Those that the server has not been told of. They go with this turn's move, however often that is sent. */
  get falseStarts() {
    const { turn, count } = notes().falseStarts ?? {};
    return turn === this.state.turn ? count : 0;
  }

  /** The race does not wait, so nothing may be opened over a beat. */
  set phase(phase) {
    super.phase = phase;
    const racing = this.state.table.timed && (phase === "busy" || phase === "slap");
    byId("rules").disabled = byId("show-record").disabled = racing;
    byId("hint").disabled ||= racing;
    if (racing && byId("record").classList.contains("open")) toggleRecord();
  }

  get phase() {
    return super.phase;
  }

  begin() {
    this.pile = new Pile(this.seats);
    this.shout = html("div", { class: "shout" });
    this.tally = html("div", { class: "tally" });
    setChildren(byId("centre"), this.shout, html("div", { class: "idle" }, ringOfArrows(), this.tally), this.pile.node);
    byId("arena").addEventListener("pointerdown", (event) => {
      if (this.beat || (this.phase === "slap" && !event.target.closest(".panel"))) this.slap(event.timeStamp);
    });
    return super.begin();
  }

  draw(table, origin) {
    const rows = this.state.outcome?.rows ?? [];
    this.state.players.forEach((_, seat) => {
      const set = rows.find((row) => row.seat === seat)?.cards;
      const cards = set?.length ? set.map((card) => cardFace(card, { small: true })) : table.hand.map(cardBack);
      this.seats.show(seat, { cards, dealer: seat === table.dealer });
    });
    this.tally.textContent = `${table.passes} of ${table.limit} passes`;
    this.hand.show(table.hand, origin);
  }

  async animate({ events, table }, lines) {
    const kinds = events.map(({ kind }) => kind);
    if (kinds.includes("land")) return this.finishPile(events.filter(({ kind }) => kind === "land"));
    if (kinds.includes("deal")) return this.dealOut(table);
    const count = this.state.players.length;
    this.state.players.forEach((_, seat) => {
      const origin = seat === this.state.you ? this.leaving : this.seats.place(seat);
      if ((seat + 1) % count !== this.state.you) flyAcross(cardBack(), origin, this.seats.place((seat + 1) % count));
    });
    this.draw(table, this.seats.place((this.state.you + count - 1) % count));
    this.news = lines.slice(1).join(" ");
    await this.letCardsLand();
  }

  async dealOut(table) {
    this.news = "";
    this.pile.keepOnly([]);
    this.say("Dealing…");
    const middle = this.pile.node.getBoundingClientRect();
    const deck = new DOMRect(middle.x - 20, middle.y - 28, 40, 56);
    this.draw(table, deck);
    this.state.players.forEach((_, seat) => {
      this.seats.cardsOf(seat).forEach((node, index) => flyIn(node, deck, { delay: 70 * index }));
    });
    await this.letCardsLand();
  }

  async letCardsLand() {
    if (this.state.prompt?.kind !== "slap") await sleep(350); // Four of a kind is a cue, and its clock must not wait.
  }

  async finishPile(landings) {
    const order = landings.map(({ seat }) => seat);
    this.shout.textContent = "";
    this.pile.keepOnly(order);
    for (const seat of order.slice(this.pile.landed.length)) {
      this.pile.land(seat);
      await sleep(Math.min(220, 1100 / order.length));
    }
    this.draw(this.state.table);
    await sleep(900);
  }

  resume(...how) {
    this.news = "";
    super.resume(...how);
  }

  settle() {
    byId("room").dataset.gaze = byId("room").dataset.cue = "";
    this.shout.textContent = "";
    this.hand.lift([]);
    const { outcome, prompt } = this.state;
    // The pile is whatever the server says, however the page came here.
    const down = outcome?.rows ?? (this.unseen ? [] : (prompt?.race?.hands ?? []).slice(0, +!prompt?.race?.complete));
    this.pile.keepOnly(down.map(({ seat }) => seat));
    for (const { seat } of down) this.pile.land(seat, { atOnce: true });
    super.settle();
  }

  ask(prompt) {
    const passing = prompt.kind === "pass";
    this.say(passing ? `${this.news} ${prompt.text}` : prompt.text, passing ? "" : "urgent");
    this.hand.enable(passing);
    this.offerControls();
    if (!prompt.race) return;
    if (this.unseen) return this.race();
    // After a reload the person knows what is coming, so their time is drawn.
    byId("room").dataset.cue = prompt.race.complete ? "cards" : "pile";
  }

  offerControls() {
    const { may_watch: mayWatch, timed } = this.state.table;
    const gaze = (label, watching) => {
      const properties = { id: watching ? "watch" : "look", "aria-pressed": `${this.watching === watching}` };
      return button(label, { ...properties, onclick: () => this.setGaze(watching) }, watching !== this.watching && "W");
    };
    const gazes = [gaze("Look at cards", false), gaze("Watch table", true)];
    const onpointerdown = (event) => this.slap(event.timeStamp);
    // A click with no pointer behind it comes from Enter or from assistive technology.
    const onclick = (event) => event.detail === 0 && this.slap(event.timeStamp);
    this.offer(
      mayWatch &&
        html("div", { class: "switch", role: "group", "aria-label": "Where you look during the pass" }, gazes),
      (timed || this.phase === "slap") && button("Slap!", { id: "slap", onpointerdown, onclick }, "Space"),
    );
  }

  setGaze(watching) {
    if (this.phase !== "pass") return;
    const focused = byId("actions").contains(document.activeElement);
    this.watching = watching;
    keepNotes({ watching });
    this.offerControls();
    if (focused) byId(watching ? "watch" : "look").focus();
    this.say(
      watching
        ? "You will see the pile at once, but not the card you get."
        : "You will see the card you get, but the pile late.",
    );
  }

  /** Whether or not this beat is the race, the page does just the same until the first hand shows. */
  async pick(slot) {
    const move = { kind: "pass", slot, watch: this.watching, false_starts: this.falseStarts };
    this.hand.lift([slot]);
    const state = await this.request(() => api.move(this.state, move));
    if (!state) return;
    this.state = state;
    byId("room").dataset.gaze = move.watch ? "table" : "cards";
    this.say(state.table.timed ? "Slap if you see a hand go down." : "");
    if (!state.steps.length) return this.race();
    await this.runBeat(null);
    this.leaving = this.hand.place(slot);
    await this.show(state);
  }

  async race() {
    this.phase = "busy";
    // The person's hand lands with the answer, in its true place: others may be down that were yet to be shown.
    const seconds = await this.runBeat(this.state.prompt.race);
    this.phase = "slap";
    await this.send({ kind: "slap", seconds, false_starts: this.falseStarts });
  }

  async runBeat(race) {
    await dialogsClosed();
    const { timed, shout, false_start: penalty } = this.state.table;
    const beat = new Beat({
      word: (word) => {
        this.shout.textContent = word;
        pop(this.shout);
      },
      cue: () => {
        this.shout.textContent = race.complete ? "Slap!" : "";
        byId("room").dataset.cue = race.complete ? "cards" : "pile";
        this.say(this.state.prompt.text, "urgent");
      },
      land: (seat, how) => this.pile.land(seat, how),
      falseStart: () => {
        keepNotes({ falseStarts: { turn: this.state.turn, count: this.falseStarts + 1 } });
        this.say(`False start! That adds ${penalty} s to your time this round.`, "refused");
        shake(byId("message"));
      },
    });
    this.beat = timed ? beat : null;
    byId("leave").disabled = timed;
    if (timed) byId("slap").disabled = false;
    const reaction = await beat.run(timed ? shout : UNTIMED_SHOUT, race);
    this.beat = null;
    byId("leave").disabled = false;
    return reaction;
  }

  slap(time) {
    if (this.beat) this.beat.slap(time);
    else if (this.phase === "slap") this.send({ kind: "slap", false_starts: this.falseStarts });
    else if (this.phase === "pass") this.say("There is no pile yet. Pick a card to pass.");
  }

  takeHint(move) {
    if (move.kind === "slap") return this.slap(performance.now());
    this.setGaze(move.watch);
    this.hand.press(move.slot);
  }

  onKey(key, event) {
    if (key === " " && this.phase !== "over") {
      if (!event.repeat) this.slap(event.timeStamp);
    } else if (event.repeat) return false;
    else if (key === "w" && this.state.table.may_watch) this.setGaze(!this.watching);
    else if (/^[1-4]$/.test(key)) this.hand.press(key - 1);
    else return false;
    return true;
  }
}
