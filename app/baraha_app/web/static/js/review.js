// Stepping through a finished hand: a person's review, the story of a round, or bots to watch.

import { cardBack, cardFace } from "./cards.js";
import { chanceGraph } from "./chart.js";
import { button, html, setChildren } from "./dom.js";

const DWELL = 1600; // ms on each frame while it plays

const percent = (share) => `${Math.round(100 * share)}%`;
export const points = (share) => `${Math.round(100 * share)} ${Math.round(100 * share) === 1 ? "point" : "points"}`;

/** The frames with a marked move, worst first. */
export const mistakesIn = ({ frames }) =>
  frames
    .flatMap(({ verdict }, index) => (verdict?.loss > 0 ? [{ ...verdict, index }] : []))
    .sort((one, other) => other.loss - one.loss);

export class Review {
  index = 0;
  timer = null;

  /** `buttons` go beside the title. `tryAgain` gets the number of moves made before a decision. */
  constructor(root, hand, { buttons = [], tryAgain = null, playing = false } = {}) {
    Object.assign(this, { root, hand, tryAgain, faceUp: !hand.judged });
    this.table = html("div", { class: "still" });
    this.told = html("div", { class: "told", role: "status" });
    this.verdict = html("div", { class: "verdict" });
    this.side = html("div", { class: "side" }, hand.judged && [this.graph(), this.verdict, this.worstMoves()].flat());
    root.dataset.game = hand.game;
    root.classList.toggle("judged", hand.judged);
    this.heading = html("h1", { tabindex: -1 }, hand.title);
    const stage = html("div", { class: "stage" }, this.controls(), this.table, this.told);
    setChildren(root, html("header", {}, this.heading, html("div", { class: "buttons" }, buttons)), stage, this.side);
    addEventListener("keydown", this.keyPressed);
    this.heading.focus();
    this.go(0);
    if (playing) this.togglePlay();
  }

  close() {
    clearInterval(this.timer);
    removeEventListener("keydown", this.keyPressed);
  }

  controls() {
    const step = (label, name, by) => button(label, { id: name, "aria-label": name, onclick: () => this.step(by) });
    const last = this.hand.frames.length - 1;
    const oninput = () => this.step(this.slider.valueAsNumber - this.index);
    this.slider = html("input", { type: "range", min: 0, max: last, "aria-label": "Move", oninput });
    this.playButton = button("Play", { id: "autoplay", onclick: () => this.togglePlay() });
    const onchange = ({ target }) => {
      this.faceUp = target.checked;
      this.go(this.index);
    };
    return html(
      "div",
      { class: "controls" },
      [step("‹", "back", -1), this.playButton, step("›", "forward", 1), this.slider],
      this.hand.judged && html("label", {}, html("input", { id: "face-up", type: "checkbox", onchange }), "All cards"),
    );
  }

  graph() {
    let node;
    [node, this.markGraph] = chanceGraph(this.hand.frames, (index) => this.step(index - this.index));
    const name = this.hand.names[this.hand.you];
    return [html("h2", {}, name === "You" ? "Your chance to win" : `${name}'s chance to win`), node];
  }

  worstMoves() {
    const mistakes = mistakesIn(this.hand);
    const decisions = this.hand.frames.filter(({ verdict }) => verdict).length;
    const row = ({ index, played, best, loss }) => {
      const onclick = () => {
        this.step(index - this.index);
        this.table.scrollIntoView({ block: "nearest" });
      };
      const words = [html("b", {}, `Move ${index + 1}: ${points(loss)}`), html("span", {}, `${played}; better: ${best}`)];
      return html("li", {}, html("button", { type: "button", class: "jump", onclick }, words), this.againButton(index));
    };
    return [
      html("h2", {}, "Worst moves"),
      html("p", {}, `${mistakes.length || "None"} of ${decisions} gave up more than the estimate's error.`),
      html("ol", { id: "worst" }, mistakes.map(row)),
    ];
  }

  againButton(index) {
    return this.tryAgain && button("Try again from here", { class: "again", onclick: () => this.tryAgain(index) });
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
      }, DWELL);
    }
    this.playButton.textContent = this.timer ? "Pause" : "Play";
  }

  go(index) {
    const { frames } = this.hand;
    this.index = Math.max(0, Math.min(index, frames.length - 1));
    const frame = frames[this.index];
    this.slider.value = this.root.dataset.frame = this.index;
    this.markGraph?.(this.index);
    const fact = ([name, value]) => html("span", {}, `${name} `, html("b", {}, value));
    const place = this.index < frames.length - 1 ? `Move ${this.index + 1} of ${frames.length - 1}` : "The end";
    const played = html("span", { class: "cards" }, frame.cards.map((card) => cardFace(card, { small: true })));
    setChildren(
      this.table,
      html("div", { class: "facts" }, html("span", {}, place), Object.entries(frame.facts).map(fact), played),
      html("ol", {}, frame.seats.map((seat, number) => this.seat(frame, seat, number))),
    );
    const lines = frame.lines.filter(({ secret }) => this.faceUp || !secret).map(({ text }) => text);
    this.told.textContent = lines.join(" ");
    setChildren(this.verdict, frame.verdict ? this.judgement(frame.verdict) : []);
  }

  seat({ movers, choices }, { cards, secret, unseen = [], note, out }, number) {
    const face = (card, slot) => {
      const node = secret && !this.faceUp ? cardBack() : cardFace(card, { small: true });
      return html("span", { class: unseen[slot] && "unseen", title: unseen[slot] && "Not yet seen by its holder" }, node);
    };
    const classes = [movers.includes(number) && "moving", out && "out", number === this.hand.you && "mine"];
    return html(
      "li",
      { class: classes.filter(Boolean).join(" ") },
      html("span", { class: "who" }, html("b", {}, this.hand.names[number]), html("span", {}, note)),
      html("span", { class: "cards" }, cards.map(face)),
      choices?.[number] && bars(choices[number].moves),
    );
  }

  judgement({ best, played, loss, margin, moves }) {
    let verdict = `The expert would ${best}. The difference is too small to tell.`;
    if (best === played) verdict = "The expert would do the same.";
    else if (loss > 0) verdict = `The expert would ${best}. This gave up ${points(loss)}, give or take ${Math.ceil(100 * margin)}.`;
    return [html("p", { class: loss > 0 && "marked" }, verdict), bars(moves), this.againButton(this.index)];
  }

  keyPressed = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target === this.slider) return;
    const by = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (by) this.step(by);
    else if (event.key === " " && !event.target.closest("button, input")) this.togglePlay();
    else return;
    event.preventDefault();
  };
}

/** Moves with their shares: a chance to win, or how often a bot makes each. */
function bars(moves) {
  const bar = ({ text, share, played }) =>
    html(
      "li",
      { class: played && "played", "--share": percent(share ?? 0) },
      html("span", {}, text, played && html("i", {}, " (played)")),
      share !== null && html("b", {}, percent(share)),
    );
  return html("ol", { class: "bars" }, moves.map(bar));
}
