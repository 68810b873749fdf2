// Stepping through a finished hand: a person's review, the story of a round, or bots to watch.

import { cardBack, cardFace } from "./cards.js";
import { chanceGraph } from "./chart.js";
import { button, html, setChildren } from "./dom.js";

const DWELL = 1600; // ms on each frame while it plays, at the normal pace
const STANDINGS = { best: "Advised", equal: "As good", worse: "Worse" };

/** A move of a hint or a verdict: how it stands, what it is, and the chance that it leaves. */
export const adviceWords = ({ standing, text, percent, played }) => [
  html("span", { class: "standing" }, STANDINGS[standing]),
  html("span", { class: "move" }, text, played && html("i", {}, " (played)")),
  html("b", {}, `${percent}%`),
];

/** The verdicts on moves that were clearly worse than the advised one, worst first, each with its frame's `index`. */
export function mistakesIn({ frames }) {
  const cost = ({ best, played }) => best.percent - played.percent;
  return frames
    .flatMap(({ verdict }, index) => (verdict?.played.standing === "worse" ? [{ ...verdict, index }] : []))
    .sort((one, other) => cost(other) - cost(one));
}

export class Review {
  index = 0;
  timer = null;

  /**
   * `buttons` go beside the title, and `tryAgain` gets the number of moves made before a decision. It opens at `frame`.
   * `dwell` is a factor on the time that each frame stays while it plays. `signal` says that it has been closed.
   */
  constructor(root, hand, { buttons = [], tryAgain = null, frame = 0, dwell = 1, signal } = {}) {
    Object.assign(this, { root, hand, tryAgain, dwell, faceUp: !hand.judged });
    const name = hand.names[hand.you];
    this.whose = name === "You" ? "Your" : `${name}'s`;
    this.ending = this.endingOf(hand);
    this.table = html("div", { class: "still" });
    this.told = html("div", { class: "told", role: "status" });
    this.verdict = html("div", { class: "verdict", role: "status" });
    this.options = html("div", { class: "options" });
    this.side = html("div", { class: "side" }, hand.judged && [this.options, ...this.worstMoves(), ...this.graph()]);
    root.dataset.game = hand.game;
    root.className = hand.judged ? "judged" : "";
    this.heading = html("h1", { tabindex: -1 }, hand.title);
    this.stage = html("div", { class: "stage" }, this.controls(), this.told, this.verdict, this.table, this.faceUpSwitch());
    const header = html("header", {}, this.heading, html("div", { class: "buttons" }, buttons));
    setChildren(root, header, this.ending, this.stage, this.side);
    addEventListener("keydown", (event) => this.keyPressed(event), { signal });
    signal?.addEventListener("abort", () => clearInterval(this.timer));
    this.heading.focus();
    this.go(frame);
  }

  endingOf({ ending }) {
    const sets = ending.rows.some(({ lost }) => lost) ? ending.rows.filter(({ cards }) => cards.length) : [];
    const cards = (row) => html("span", { class: "cards" }, row.cards.map(smallCard));
    const words = html("div", {}, html("h2", {}, ending.headline), html("p", {}, ending.reason));
    return html("section", { class: ending.well ? "ending well" : "ending" }, words, sets.slice(0, 2).map(cards));
  }

  controls() {
    const step = (label, id, name, by) => button(label, { id, "aria-label": name, onclick: () => this.step(by) });
    const last = this.hand.frames.length - 1;
    const oninput = () => this.step(this.slider.valueAsNumber - this.index);
    this.slider = html("input", { type: "range", min: 0, max: last, "aria-label": "Move", oninput });
    this.playButton = button("Play", { id: "autoplay", onclick: () => this.togglePlay() });
    const [back, forward] = [step("‹", "back", "The move before", -1), step("›", "forward", "The next move", 1)];
    return html("div", { class: "controls" }, back, this.playButton, forward, this.slider);
  }

  faceUpSwitch() {
    const onchange = ({ target }) => {
      this.faceUp = target.checked;
      this.go(this.index);
    };
    const box = html("input", { id: "face-up", type: "checkbox", onchange });
    return this.hand.judged && html("label", {}, box, "Show everyone's cards");
  }

  graph() {
    let node;
    [node, this.markGraph] = chanceGraph(this.hand.frames, (index) => this.jumpTo(index));
    const assumes = "The chances use only what could be seen at the time, and suppose that everyone plays on as well as the champion.";
    return [html("h2", {}, `${this.whose} chance to win`), node, html("p", {}, assumes)];
  }

  worstMoves() {
    const mistakes = mistakesIn(this.hand);
    const decisions = this.hand.frames.filter(({ verdict }) => verdict).length;
    const row = ({ index, played, best }) => {
      const words = [
        html("b", {}, `Move ${index + 1}: ${played.text}`),
        html("span", {}, `It left ${played.percent}%. Better: ${best.text}, for ${best.percent}%.`),
      ];
      return html("li", {}, html("button", { type: "button", class: "jump", onclick: () => this.jumpTo(index) }, words));
    };
    const count = `${mistakes.length || "None"} of ${decisions} ${mistakes.length > 1 ? "were clear mistakes" : "was a clear mistake"}.`;
    return [
      html("h2", {}, "Worst moves"),
      html("p", {}, decisions ? count : "There was no choice to make."),
      html("ol", { id: "worst" }, mistakes.map(row)),
    ];
  }

  /** Go to a frame from further down the page, and bring its verdict into view. */
  jumpTo(index) {
    this.step(index - this.index);
    if (this.stage.getBoundingClientRect().top < 0) this.stage.scrollIntoView();
  }

  step(by) {
    if (this.timer) this.togglePlay();
    this.go(this.index + by);
  }

  togglePlay() {
    const last = this.hand.frames.length - 1;
    if (this.timer) this.timer = clearInterval(this.timer);
    else {
      if (this.index === last) this.go(0);
      this.timer = setInterval(() => {
        this.go(this.index + 1);
        if (this.index === last) this.togglePlay();
      }, DWELL * this.dwell);
    }
    this.playButton.textContent = this.timer ? "Pause" : "Play";
  }

  go(index) {
    const { frames, you } = this.hand;
    this.index = Math.max(0, Math.min(index, frames.length - 1));
    const frame = frames[this.index];
    const isLast = this.index === frames.length - 1;
    const hadFocus = this.verdict.contains(document.activeElement);
    this.slider.value = this.root.dataset.frame = this.index;
    this.ending.hidden = you === null && !isLast; // Someone who is watching would rather not know yet.
    this.markGraph?.(this.index);
    const fact = ([name, value]) => html("span", {}, `${name} `, html("b", {}, value));
    const place = isLast ? "The end" : `Move ${this.index + 1} of ${frames.length - 1}`;
    const played = html("span", { class: "cards" }, frame.cards.map(smallCard));
    setChildren(
      this.table,
      html("div", { class: "facts" }, html("span", {}, place), Object.entries(frame.facts).map(fact), played),
      html(
        "ol",
        {},
        this.seatOrder(isLast).map((number) => this.seat(frame, number, isLast)),
      ),
    );
    const lines = frame.lines.filter(({ secret }) => this.faceUp || !secret).map(({ text }) => text);
    this.told.textContent = lines.join(" ");
    setChildren(this.verdict, frame.verdict ? this.judgement(frame.verdict) : []);
    setChildren(this.options, frame.verdict ? this.comparison(frame.verdict) : []);
    if (hadFocus) this.slider.focus({ preventScroll: true });
  }

  /** Round the table; but where the hand ends in a pile, its last frame has the loser first, and then the sets. */
  seatOrder(isLast) {
    const { names, ending } = this.hand;
    if (!isLast || ending.rows.length < names.length || !ending.rows.some(({ lost }) => lost)) return [...names.keys()];
    const rank = ({ lost, cards }) => (lost ? 0 : cards.length ? 1 : 2);
    return [...ending.rows].sort((one, other) => rank(one) - rank(other)).map(({ seat }) => seat);
  }

  seat({ seats, movers, choices }, number, isLast) {
    const { cards, secret, unseen = [], note, out } = seats[number];
    const face = (card, slot) => {
      const node = secret && !this.faceUp ? cardBack() : smallCard(card);
      return html("span", { class: unseen[slot] && "unseen", title: unseen[slot] && "Not yet seen by its holder" }, node);
    };
    const { ending, names, you } = this.hand;
    const isMarked = (isLast || you !== null) && ending.rows.some(({ lost }) => lost);
    const row = isMarked ? ending.rows.find(({ seat }) => seat === number) : null;
    const tag = row?.lost ? "Lost" : row?.cards.length ? "Got the set" : null;
    const classes = [movers.includes(number) && "moving", out && "out", number === you && "mine", row?.lost && "lost"];
    const name = html("span", { class: "named" }, html("b", {}, names[number]), tag && html("span", { class: "tag" }, tag));
    return html(
      "li",
      { class: classes.filter(Boolean).join(" ") },
      html("span", { class: "who" }, name, html("span", {}, note)),
      html("span", { class: "cards" }, cards.map(face)),
      choices?.[number] && bars(choices[number].moves),
    );
  }

  judgement({ played, best }) {
    const verdicts = {
      best: "That is the advised move.",
      equal: `That is as good as the advised move, ${best.text}, as far as can be told.`,
      worse: `That left a ${played.percent}% chance to win. Better: ${best.text}, for ${best.percent}%.`,
    };
    const again = this.tryAgain && button("Try again from here", { class: "again", onclick: () => this.tryAgain(this.index) });
    const words = [html("b", {}, `${this.whose} move: ${played.text}. `), verdicts[played.standing]];
    return [html("p", { class: played.standing }, words), again];
  }

  comparison({ moves }) {
    const row = (move) => html("li", { class: move.played ? `${move.standing} played` : move.standing }, adviceWords(move));
    return [html("h2", {}, "The moves, and the chance each leaves"), html("ol", { class: "advice" }, moves.map(row))];
  }

  keyPressed(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select, [type=range]")) return;
    const by = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (by) this.step(by);
    else if (event.key === " " && !event.target.closest("button, input")) this.togglePlay();
    else return;
    event.preventDefault();
  }
}

const smallCard = (card) => cardFace(card, { small: true });

/** A bot's moves, with how often it makes each. */
function bars(moves) {
  const bar = ({ text, percent, played }) =>
    html(
      "li",
      { class: played && "played", "--share": `${percent ?? 0}%` },
      html("span", {}, text, played && html("i", {}, " (played)")),
      percent !== null && html("b", {}, `${percent}%`),
    );
  return html("ol", { class: "bars" }, moves.map(bar));
}
