// What the tables of all games share: showing each state that the server pushes, and sending the person's answer.
// A game adds `draw`, `animate`, `ask`, `pick`, `light`, `takeHint` and `onKey`.

import { api } from "./api.js";
import { Clock } from "./clock.js";
import { byId, button, setChildren } from "./dom.js";
import { showGuide } from "./guide.js";
import { Hand } from "./hand.js";
import { keepingFocus, newQuestion } from "./input.js";
import { PACES, shake } from "./motion.js";
import { openDialog, showError } from "./notice.js";
import { hideHints, hideOutcome, showHints, showOutcome } from "./panels.js";
import { addToLog, closeRecord, showLog, showScores, toggleRecord } from "./record.js";
import { go } from "./screens.js";
import { Seats } from "./seats.js";
import { keepNotes, notesOn } from "./storage.js";
import { saveReplay } from "./summary.js";
import { listed } from "./words.js";

const MOST_STEPS_TO_ANIMATE = 16; // After a long break the table is shown as it stands.
export const SHARED_KEYS = [
  ["H", "asks for a hint"],
  ["V", "opens the review, once the hand is over"],
  ["R", "opens these rules"],
  ["Tab", "moves between the cards and buttons, and Enter presses one"],
];

export class Table {
  backlog = []; // states that have come, and are yet to be shown
  situation = null; // what the message and the buttons were last drawn for

  /** `signal` says that the person has left this table. */
  constructor(match, signal) {
    Object.assign(this, { match, signal, game: match.game, state: match.state, pace: PACES[match.state.pace] });
    byId("room").dataset.game = this.game.name;
    byId("room").dataset.gaze = byId("room").dataset.cue = byId("hand").className = "";
    byId("title").textContent = this.game.title;
    this.seats = new Seats(this.state, this.constructor.direction, signal);
    this.hand = new Hand((slot, how) => this.pick(slot, how));
    this.clock = new Clock(signal);
    byId("hint").onclick = () => this.hint();
    byId("show-players").onclick = () => match.showPlayers();
    byId("show-players").hidden = !this.state.friends;
    byId("rules").onclick = () => showGuide(this.game, this.constructor.keys);
    byId("show-record").onclick = toggleRecord;
    byId("leave").onclick = () => match.askToLeave();
    addEventListener("keydown", (event) => this.keyPressed(event), { signal });
    closeRecord();
    hideOutcome();
    this.say("");
    this.offer();
    this.rest();
  }

  /** What the table waits for: a prompt's kind, "over", "waiting" for others, "stuck", or "busy" showing something. */
  get phase() {
    return byId("room").dataset.phase;
  }

  set phase(phase) {
    byId("room").dataset.phase = phase;
    const update = () => {
      byId("hint").hidden = !this.state.hints;
      byId("hint").disabled = !this.isAsking || Boolean(this.state.prompt?.race);
    };
    keepingFocus(update, () => byId("hand"));
  }

  get isAsking() {
    return !["busy", "waiting", "over", "stuck"].includes(this.phase);
  }

  get notes() {
    return notesOn(this.match.id);
  }

  note(changes) {
    keepNotes(this.match.id, changes);
  }

  // Showing what comes

  async receive(state) {
    this.backlog.push(state);
    if (this.showing) return;
    this.showing = true;
    while (this.backlog.length && !this.signal.aborted) await this.show(this.backlog.shift());
    this.showing = false;
    if (!this.signal.aborted) this.settle();
  }

  async show(state) {
    this.state = state;
    this.seats.showPlayers(state);
    if (!state.log && !state.steps.length) return;
    this.situation = null;
    this.rest();
    if (state.log) this.beginHand();
    const animated = state.steps.length + this.backlog.length <= MOST_STEPS_TO_ANIMATE;
    for (const step of state.steps) {
      if (this.signal.aborted) return;
      const tell = () => addToLog(sentences(step));
      if (animated && !document.hidden) await this.animate(step, tell);
      else tell();
    }
  }

  beginHand() {
    const { number, practice, log } = this.state;
    byId("deal-number").textContent = practice ? "practice" : `${this.game.hand} ${number}`;
    this.offer();
    this.hand.show([]);
    hideOutcome();
    showLog(log);
    if (this.state.steps.length) showScores(this.state, this.game.score, this.seats);
  }

  /** Draw the table as it stands, and wait. What the person is in the middle of is left alone, if it still holds. */
  settle() {
    const { question, prompt, outcome, trouble, seats, you, waiting_for: waitingFor } = this.state;
    showScores(this.state, this.game.score, this.seats);
    this.clock.show(this.state);
    byId("hint").hidden = !this.state.hints;
    const company = !prompt && [waitingFor, seats, this.state.is_host];
    const situation = JSON.stringify([question, prompt?.kind, trouble, company]);
    if (situation === this.situation) return;
    this.situation = situation;
    this.rest();
    this.draw(this.state.table);
    if (outcome) showOutcome(this.state, this.seats);
    if (trouble) this.offerRemedies(trouble);
    else if (outcome) this.offerNextHand();
    else if (seats[you].away) this.offerSeatBack();
    else if (prompt) this.putQuestion(prompt);
    else this.wait(waitingFor);
    this.focusQuestion();
  }

  putQuestion(prompt) {
    this.phase = prompt.kind;
    const { question, move } = this.notes.unanswered ?? {};
    if (question === this.state.question) return this.answer(move); // It was on its way when the page was reloaded.
    if (!prompt.race) newQuestion();
    this.ask(prompt);
  }

  wait(waitingFor) {
    this.phase = waitingFor.length ? "waiting" : "busy";
    if (!waitingFor.length) return;
    this.say(this.waitingWords(waitingFor));
    this.offer(this.standInButton(waitingFor));
  }

  waitingWords(awaited) {
    const { seats } = this.state;
    const names = awaited.map((seat) => seats[seat].name + (seats[seat].connected ? "" : " (not connected)"));
    return `Waiting for ${names.length > 3 ? `${names.length} players` : listed(names)}…`;
  }

  /** The host need not sit out the clock for someone who has dropped out. */
  standInButton(awaited) {
    const seat = awaited.find((other) => !this.state.seats[other].connected);
    if (seat === undefined || !this.state.is_host) return null;
    return this.commandButton("Let a bot play for them", { id: "stand-in" }, { do: "away", seat, away: true });
  }

  offerSeatBack() {
    this.phase = "waiting";
    this.say("A bot is playing for you.");
    const command = { do: "away", seat: this.state.you, away: false };
    this.offer(this.commandButton("Take my seat back", { id: "return", class: "primary" }, command, "Enter"));
  }

  offerRemedies({ text, can_retry: canRetry, can_replace: canReplace }) {
    this.phase = "stuck";
    newQuestion();
    this.say(text, "refused");
    this.offer(
      canRetry && this.commandButton("Try again", { id: "retry", class: "primary" }, { do: "retry" }, "Enter"),
      canReplace && this.commandButton("Use another bot", { id: "replace" }, { do: "replace" }),
    );
  }

  offerNextHand() {
    const { outcome, seats, you, number, practice } = this.state;
    this.phase = "over";
    newQuestion();
    const unready = seats.flatMap(({ person, ready, away }, seat) => (person && !ready && !away ? [seat] : []));
    const isReady = seats[you].ready && !seats[you].away;
    this.say(isReady && unready.length ? this.waitingWords(unready) : `${outcome.headline}.`);
    const label = practice ? "Try again" : `Next ${this.game.hand}`;
    const next = this.commandButton(label, { id: "next", class: "primary" }, { do: "next", after: number }, "Enter");
    const standIn = isReady && this.standInButton(unready);
    this.offer(
      isReady ? standIn : next,
      button("Review", { id: "open-review", onclick: () => go(`/table/${this.match.id}/hand/${number}`) }, "V"),
      !standIn && button("Save replay", { id: "save", onclick: () => saveReplay(this.match, number) }),
    );
  }

  // The message, the buttons and the focus

  say(text, tone = "") {
    Object.assign(byId("message"), { textContent: text, className: tone });
  }

  offer(...buttons) {
    keepingFocus(
      () => setChildren(byId("actions"), buttons),
      () => byId("hand"),
    );
  }

  commandButton(label, properties, command, key) {
    const onclick = () => {
      newQuestion();
      this.match.command(command).catch((error) => this.say(error.message, "refused"));
    };
    return button(label, { ...properties, onclick }, key);
  }

  /** Put the focus where the answer is given, unless the person has taken it elsewhere by keyboard. */
  focusQuestion() {
    if (openDialog() || document.activeElement.matches(":is(#room header, #record) :focus-visible")) return;
    (byId("actions").querySelector(".primary:enabled") ?? byId("hand")).focus({ preventScroll: true });
  }

  /** Nothing can be answered for now. */
  rest() {
    this.phase = "busy";
    this.hinting?.abort();
    this.hinting = null;
    const disable = () => {
      this.hand.enable(false);
      for (const control of byId("actions").querySelectorAll("button:not(#skip)")) control.disabled = true;
      this.dismissHints();
    };
    keepingFocus(disable, () => byId("hand"));
  }

  // The person's answer

  /** What comes of the move arrives as a new state. Only a refusal is shown from here. */
  async answer(move) {
    if (!this.isAsking) return;
    const { question } = this.state;
    this.rest();
    newQuestion();
    this.note({ unanswered: { question, move } });
    const refusal = await this.match.command({ do: "move", question, move }).catch((error) => error);
    if (this.notes.unanswered?.question === question) this.note({ unanswered: null });
    if (!refusal || this.signal.aborted || this.showing || question !== this.state.question) return;
    this.situation = null;
    this.settle();
    this.say(refusal.message, "refused");
    shake(byId("hand"));
  }

  async hint() {
    if (this.hinting) return;
    if (!byId("hints").hidden) return this.dismissHints();
    const hinting = (this.hinting = new AbortController());
    byId("hint").setAttribute("aria-busy", true);
    try {
      const hint = await api.hint(this.match.id, hinting.signal);
      if (this.signal.aborted) return;
      const take = (move) => {
        this.dismissHints();
        this.light(move);
        this.takeHint(move);
      };
      newQuestion();
      showHints(hint, { light: (move) => this.light(move), take });
    } catch (error) {
      if (!hinting.signal.aborted) showError(error);
    } finally {
      byId("hint").removeAttribute("aria-busy");
      if (this.hinting === hinting) this.hinting = null;
    }
  }

  dismissHints() {
    if (!byId("hints").hidden) newQuestion();
    keepingFocus(hideHints, () => byId("hand"));
    for (const node of byId("mine").querySelectorAll(".advised")) node.classList.remove("advised");
  }

  /** Light these cards and buttons, and no others. */
  lightUp(nodes) {
    for (const node of byId("mine").querySelectorAll("button")) node.classList.toggle("advised", nodes.includes(node));
  }

  keyPressed(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || openDialog() || byId("room").hidden) return;
    const key = event.key.toLowerCase();
    byId("room").classList.add("by-keyboard");
    const belongsToControl = (key === "enter" || key === " ") && event.target.matches("button:enabled");
    if (this.onKey(key, event, belongsToControl)) return event.preventDefault();
    if (belongsToControl) return;
    if (key === "h" && !byId("hint").hidden) byId("hint").click();
    else if (key === "v") byId("open-review")?.click();
    else if (key === "r" || key === "?") byId("rules").click();
    else if (key === "enter") byId("actions").querySelector(".primary:enabled")?.click();
    else if (key === "escape") {
      this.dismissHints();
      closeRecord();
    } else return;
    event.preventDefault();
  }
}

export const sentences = ({ events }) => events.map(({ text }) => text).filter(Boolean);
