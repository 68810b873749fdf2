// What the tables of all games share: sending a move, showing what came of it, and asking for the next.
// A game adds `draw`, `animate`, `ask`, `pick`, `takeHint` and `onKey`.

import { api } from "./api.js";
import { byId, setChildren } from "./dom.js";
import { showGuide } from "./guide.js";
import { Hand } from "./hand.js";
import { shake } from "./motion.js";
import { endButtons, hideHints, hideOutcome, showHints, showOutcome } from "./panels.js";
import { addToLog, showLog, showScores, toggleRecord } from "./record.js";
import { Seats } from "./seats.js";
import { forgetMatch } from "./tab.js";

const STALE = 409;
export const SHARED_KEYS = [
  ["H", "asks the champion for a hint"],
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

  /** What the table waits for: a prompt's kind, "over", or "busy" while it is not the person's turn. */
  get phase() {
    return byId("room").dataset.phase;
  }

  set phase(phase) {
    byId("room").dataset.phase = phase;
    byId("hint").disabled = phase === "busy" || phase === "over";
  }

  begin() {
    byId("hint").onclick = () => this.hint();
    byId("rules").onclick = () => showGuide(this.game, this.constructor.keys);
    byId("show-record").onclick = toggleRecord;
    byId("leave").onclick = () => this.leave();
    addEventListener("keydown", (event) => this.keyPressed(event));
    addEventListener("pointerdown", () => (this.tabbed = false));
    showScores(this.state.players, this.game.score, this.seats);
    return this.state.steps.length ? this.showDeal(this.state) : this.resume(this.state);
  }

  say(text, tone = "") {
    Object.assign(byId("message"), { textContent: text, className: tone });
  }

  offer(...buttons) {
    setChildren(byId("actions"), buttons);
  }

  /** Make a move, and show what came of it. */
  async send(move) {
    const state = await this.request(() => api.move(this.state, move));
    if (state) await this.show(state);
  }

  /** The state that a request leads to. If it fails or is refused, the person is told and asked again. */
  async request(call) {
    if (this.phase === "busy") return null;
    this.rest();
    try {
      const answer = await call();
      if (!answer.refused) return answer;
      this.complain(answer.refused);
    } catch (error) {
      const state = error.status === STALE && (await api.resume(this.state.id).catch(() => null));
      if (state) this.resume(state);
      else this.complain(error.message);
    }
    return null;
  }

  rest() {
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

  resume(state) {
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

  showNumber({ number }) {
    byId("deal-number").textContent = `${this.game.hand} ${number}`;
  }

  async show(state) {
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
    const { table, prompt, outcome, players } = this.state;
    this.draw(table);
    showScores(players, this.game.score, this.seats);
    this.phase = outcome ? "over" : (prompt?.kind ?? "busy");
    if (outcome) {
      showOutcome(this.state, this.seats);
      this.say(`${outcome.headline}.`);
      this.offer(...endButtons(this.game.hand, api.replayAddress(this.state), () => this.dealAgain()));
    } else if (prompt) {
      hideOutcome();
      this.ask(prompt);
    } else {
      this.say("A bot has failed, so this match cannot go on.", "refused");
    }
  }

  async hint() {
    if (!byId("hints").hidden) return hideHints();
    const { state } = this;
    try {
      const { hints } = await api.hint(state);
      if (state === this.state && this.phase !== "busy") showHints(hints, (move) => this.takeHint(move));
    } catch (error) {
      this.say(error.message, "refused");
    }
  }

  async leave() {
    forgetMatch();
    await api.leave(this.state.id).catch(() => {});
    location.reload();
  }

  keyPressed(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || byId("guide").open) return;
    const key = event.key.toLowerCase();
    byId("room").classList.add("by-keyboard");
    this.tabbed = key === "tab" || (this.tabbed && document.activeElement.matches("button:enabled, a"));
    if (this.onKey(key, event)) return event.preventDefault();
    if (event.repeat) return;
    if (key === "h") byId("hint").click();
    else if (key === "r" || key === "?") byId("rules").click();
    else if (key === "escape") hideHints();
    // Enter presses the main button, unless Tab has led to another.
    else if (key === "enter" && !this.tabbed) {
      event.preventDefault();
      byId("actions").querySelector(".primary")?.click();
    }
  }
}
