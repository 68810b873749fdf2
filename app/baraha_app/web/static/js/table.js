// What the tables of all games share: sending a move, showing what came of it, and asking for the next.
// A game adds `draw`, `animate`, `ask`, `pick`, `takeHint` and `onKey`.

import { api, GONE } from "./api.js";
import { byId, button, html, setChildren } from "./dom.js";
import { showGuide } from "./guide.js";
import { Hand } from "./hand.js";
import { shake, sleep } from "./motion.js";
import { askToLeave, ignoreEarlyTaps, openDialog } from "./notice.js";
import { endButtons, hideHints, hideOutcome, showHints, showOutcome } from "./panels.js";
import { addToLog, showLog, showScores, toggleRecord } from "./record.js";
import { Seats } from "./seats.js";
import { forgetAskedReviews, isReviewing, reviewMatch } from "./studies.js";
import { forgetMatch, keepNotes, notes } from "./tab.js";

const STALE = 409;
const HEARTBEAT = 4000; // ms between looks at the server's state, while the table waits for the person
export const ENDED = "That match is over: the server was restarted, or it lay idle too long.";
export const SHARED_KEYS = [
  ["H", "asks the expert for a hint"],
  ["V", "opens the review, once the hand is over"],
  ["R", "opens these rules"],
];

export class Table {
  constructor(game, state, pace) {
    this.game = game;
    this.state = state;
    this.pace = pace;
    byId("lobby").hidden = true;
    byId("room").hidden = false;
    byId("room").dataset.game = game.name;
    byId("title").textContent = game.title;
    this.seats = new Seats(state, this.constructor.direction);
    this.hand = new Hand((slot) => this.pick(slot));
  }

  /** What the table waits for: a prompt's kind, "over", "stuck", or "busy" while it is not the person's turn. */
  get phase() {
    return byId("room").dataset.phase;
  }

  set phase(phase) {
    byId("room").dataset.phase = phase;
    byId("hint").disabled = ["busy", "over", "stuck"].includes(phase);
  }

  begin() {
    forgetAskedReviews();
    byId("hint").onclick = () => this.hint();
    byId("rules").onclick = () => showGuide(this.game, this.constructor.keys);
    byId("show-record").onclick = toggleRecord;
    const question = this.state.practice ? "Leave this practice hand?" : "Leave the table? This match and its score will be gone.";
    byId("leave").onclick = () => askToLeave(question, () => this.leave());
    addEventListener("keydown", (event) => this.keyPressed(event));
    addEventListener("pointerdown", () => (this.tabbed = false));
    showScores(this.state.players, this.game.score, this.seats);
    this.keepInStep();
    const { turn, move } = notes().unanswered ?? {};
    if (this.state.steps.length) return this.showDeal(this.state);
    this.resume(this.state);
    if (turn === this.state.turn) return this.send(move);
  }

  /** The match may have moved on in another tab, or be gone. */
  async keepInStep() {
    while (!this.ended) {
      await sleep(this.state.thinking ? HEARTBEAT / 10 : HEARTBEAT);
      const { state } = this;
      if (this.phase === "busy" || document.hidden) continue;
      const now = await api.resume(state.id).catch((error) => this.fail(error));
      const unchanged = now?.turn === state.turn && now?.thinking === state.thinking;
      if (now && !unchanged && state === this.state && this.phase !== "busy") this.resume(now, { unseen: state.thinking });
    }
  }

  say(text, tone = "") {
    Object.assign(byId("message"), { textContent: text, className: tone });
  }

  offer(...buttons) {
    const ids = () => String([...byId("actions").querySelectorAll("button")].map(({ id }) => id));
    const before = ids();
    setChildren(byId("actions"), buttons);
    if (ids() !== before) ignoreEarlyTaps(byId("actions"));
  }

  /** Make a move, and show what came of it. */
  async send(move) {
    if (this.phase !== "busy") keepNotes({ unanswered: { turn: this.state.turn, move } });
    const state = await this.request(() => api.move(this.state, move));
    keepNotes({ unanswered: null });
    if (state) await this.show(state);
  }

  /** The state that a request leads to. Otherwise the person is shown how things stand, and this gives null. */
  async request(call) {
    if (this.phase === "busy") return null;
    this.rest();
    try {
      // A repeated move is stale if the first arrived after all.
      const answer = await call().catch((error) => (error.status === STALE ? null : Promise.reject(error)));
      if (answer?.refused) this.complain(answer.refused);
      else if (answer && !answer.thinking && !answer.fault) return answer;
      else this.resume(answer ?? (await api.resume(this.state.id)), { unseen: true });
    } catch (error) {
      if (error.status === GONE) this.fail(error);
      else this.complain(error.message);
    }
    return null;
  }

  fail(error) {
    if (error.status !== GONE) return this.say(error.message, "refused");
    this.ended = true;
    this.stick(ENDED, button("New match", { id: "new-match", class: "primary", onclick: () => this.leave() }, "Enter"));
  }

  stick(text, ...buttons) {
    this.rest();
    this.phase = "stuck";
    this.say(text, "refused");
    this.offer(...buttons);
  }

  rest() {
    forgetAskedReviews();
    this.phase = "busy";
    this.hand.enable(false);
    for (const control of byId("actions").querySelectorAll("button")) control.disabled = true;
    hideHints();
  }

  complain(text) {
    this.resume({ ...this.state, steps: [] });
    this.say(text, "refused");
    shake(byId("hand"));
  }

  /** `unseen` says that the person has been shown nothing of this state before. */
  resume(state, { unseen = false } = {}) {
    if (!state.table) state = { ...this.state, ...state };
    this.unseen = unseen;
    hideHints();
    this.state = state;
    this.showNumber(state);
    showLog(state.log);
    this.settle();
  }

  async dealAgain() {
    const state = await this.request(() => api.deal(this.state));
    if (state) await this.showDeal(state);
  }

  showDeal(state) {
    this.rest();
    this.offer();
    this.showNumber(state);
    this.hand.show([]);
    hideOutcome();
    showLog([]);
    return this.show(state);
  }

  showNumber({ number, practice }) {
    byId("deal-number").textContent = practice ? "practice" : `${this.game.hand} ${number}`;
  }

  async show(state) {
    this.unseen = true;
    this.state = state;
    for (const step of state.steps) {
      const lines = step.events.map(({ text }) => text).filter(Boolean);
      addToLog(lines);
      await this.animate(step, lines);
    }
    this.settle();
  }

  /** Draw the table as it stands, and wait for the person. */
  settle() {
    const { table, prompt, outcome, players, fault, thinking, practice } = this.state;
    this.draw(table);
    showScores(players, this.game.score, this.seats);
    if (!outcome) hideOutcome();
    if (thinking) return this.stick("A bot is taking a long time to move. You can wait, or leave.");
    if (fault) {
      const onclick = () => this.request(() => api.retry(this.state)).then((state) => state && this.resume(state, { unseen: true }));
      return this.stick(fault, button("Try again", { id: "retry", class: "primary", onclick }, "Enter"));
    }
    this.phase = outcome ? "over" : prompt.kind;
    if (!outcome) return this.ask(prompt);
    showOutcome(this.state, this.seats);
    this.say(`${outcome.headline}.`);
    const actions = { next: () => this.dealAgain(), review: () => this.review(), save: () => this.save() };
    this.offer(...endButtons(practice ? "Try again" : `Next ${this.game.hand}`, actions));
  }

  async hint() {
    if (!byId("hints").hidden) return hideHints();
    const { state } = this;
    try {
      const { hints } = await api.hint(state);
      if (state === this.state && this.phase !== "busy") showHints(hints, this.game.chance, (move) => this.takeHint(move));
    } catch (error) {
      if (state === this.state) this.fail(error);
    }
  }

  async review() {
    this.say("Looking back over it…");
    await reviewMatch(this.state).then(
      () => this.state.outcome && this.say(`${this.state.outcome.headline}.`),
      (error) => this.fail(error),
    );
  }

  async save() {
    try {
      const href = URL.createObjectURL(new Blob([await api.replay(this.state)], { type: "application/json" }));
      html("a", { href, download: `baraha-${this.game.name}-${this.state.number}.json` }).click();
    } catch (error) {
      this.fail(error);
    }
  }

  async leave() {
    if (this.hasLeft) return;
    this.hasLeft = true;
    forgetMatch();
    await api.leave(this.state.id).catch(() => {});
    location.reload();
  }

  keyPressed(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || openDialog() || isReviewing()) return;
    const key = event.key.toLowerCase();
    byId("room").classList.add("by-keyboard");
    this.tabbed = key === "tab" || (this.tabbed && document.activeElement.matches("button:enabled, a"));
    if (this.onKey(key, event)) {
      this.tabbed = false;
      return event.preventDefault();
    }
    if (event.repeat) return;
    const gold = byId("actions").querySelector(".primary:enabled");
    if (key === "h") byId("hint").click();
    else if (key === "v") byId("open-review")?.click();
    else if (key === "r" || key === "?") byId("rules").click();
    else if (key === "escape") hideHints();
    // Enter presses the main button, unless Tab has just led to another that is no card.
    else if (key === "enter" && (!this.tabbed || (gold && byId("hand").contains(document.activeElement)))) {
      event.preventDefault();
      gold?.click();
    }
  }
}
