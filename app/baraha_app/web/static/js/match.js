// One open match: it follows the server's feed, and shows the seats to pick, the table or the final score.

import { api, STALE } from "./api.js";
import { byId, button } from "./dom.js";
import { Feed } from "./feed.js";
import { ask, clearNotice, showDialog, showError, showNotice } from "./notice.js";
import { go, goBack, keepForReload, showScreen } from "./screens.js";
import { Seating } from "./seating.js";
import { showSummary } from "./summary.js";

const SCREENS = { seating: "seating", playing: "room", finished: "summary" };
const YOUR_TURN = "The table is waiting for you.";

export class Match {
  state = null;
  covered = false; // by a review
  closing = new AbortController();

  constructor(id, games, { isNew = false }) {
    Object.assign(this, { id, games });
    if (isNew) keepForReload({});
    const onGone = (message) => this.leaving || go("/", { message }, { replace: true });
    new Feed(id, { onState: (state) => this.update(state), onGone, fromTheDeal: isNew, signal: this.closing.signal });
  }

  get game() {
    return this.games.find(({ name }) => name === this.state.game);
  }

  update(state) {
    const before = this.state;
    this.state = state;
    if (before?.stage === "playing" && state.stage === "seating" && !this.leaving) {
      return go("/", { message: "The host has given your seat away." }, { replace: true });
    }
    if (state.stage !== before?.stage) this.beginStage();
    this.seating?.show(state);
    this.table?.receive(state);
    this.remind();
  }

  beginStage() {
    this.stage?.abort();
    this.stage = new AbortController();
    const { signal } = this.stage;
    const { stage, friends } = this.state;
    byId("players").close();
    byId("seating").replaceChildren();
    byId("players").replaceChildren();
    if (!this.covered) showScreen(SCREENS[stage]);
    const hasSeating = friends && stage !== "finished";
    this.seating = hasSeating ? new Seating(byId(stage === "seating" ? "seating" : "players"), this, signal) : null;
    this.table = stage === "playing" ? new this.game.Table(this, signal) : null;
    if (stage === "finished") showSummary(this, signal).catch(showError);
  }

  setCovered(covered) {
    this.covered = covered;
    if (this.state && !covered && showScreen(SCREENS[this.state.stage])) {
      if (this.table) this.table.focusQuestion();
      else document.querySelector("main:not([hidden]) h1")?.focus();
    }
    this.remind();
  }

  /** Friends play on while one of them reads a review. */
  remind() {
    const { friends, prompt } = this.state ?? {};
    if (!(this.covered && friends && prompt)) return clearNotice(YOUR_TURN);
    showNotice(YOUR_TURN, button("Back to it", { onclick: () => goBack(`/table/${this.id}`) }));
  }

  /** Resolves once the server has done it. A repeat of something that was done counts as done. */
  async command(body) {
    try {
      await api.command(this.id, body);
    } catch (error) {
      if (error.status !== STALE) throw error;
    }
  }

  showPlayers() {
    showDialog(byId("players"));
  }

  askToLeave() {
    const { practice, friends, is_host: isHost, started, you, stage } = this.state;
    if (practice) return this.remove(() => goBack("/"));
    if (you === null) return go("/");
    const later = ["Go on later", "later", () => go("/")];
    const end = [friends ? "End it for everyone" : "End the match", "finish", () => this.finish()];
    if (!friends) return ask("Your match is kept, so you can go on later.", [later, end], "Stay");
    if (stage === "seating") {
      const giveUp = ["Give up my seat", "give-up", () => this.remove(() => go("/"))];
      return ask(`Your seat is kept${started ? "" : ", even if they start without you"}.`, [later, giveUp], "Stay");
    }
    const handOver = () => this.command({ do: "away", seat: you, away: true }).then(() => go("/"), showError);
    const answers = [["Let a bot play for me", "hand-over", handOver], later, ...(isHost ? [end] : [])];
    ask("Your seat is kept. If the others play on, a bot stands in until you are back.", answers, "Stay");
  }

  finish() {
    this.command({ do: "finish" }).catch(showError);
  }

  remove(afterwards) {
    this.leaving = true;
    api.remove(this.id).then(afterwards, showError);
  }

  close() {
    this.stage?.abort();
    this.closing.abort();
    clearNotice(YOUR_TURN);
  }
}
