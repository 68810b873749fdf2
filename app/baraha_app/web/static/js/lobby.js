// Choosing the game, the table size and the opponents.

import { api } from "./api.js";
import { cardFace } from "./cards.js";
import { byId, button, html, setChildren } from "./dom.js";
import { showGuide } from "./guide.js";
import { showKeptMatches } from "./kept.js";
import { PACES } from "./motion.js";
import { showDialog } from "./notice.js";
import { go, keepForReload, showScreen } from "./screens.js";
import { nameField } from "./seating.js";
import { recall, remember } from "./storage.js";
import { capitalised } from "./words.js";

const EACH = "Choose each…";
const LARGEST_REPLAY = 64 * 1024;

export class Lobby {
  form = byId("setup");

  constructor(games) {
    this.games = games;
    const remembered = games.find(({ name }) => name === recall("lobby").game) ?? games[0];
    setChildren(
      byId("games"),
      games.map((game) => gameTile(game, game === remembered)),
    );
    this.showChoices();
    this.form.addEventListener("change", ({ target }) => this.changed(target));
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.open(byId("start"), {}).catch((error) => this.tell(error));
    });
    byId("with-friends").onclick = () => this.askForName();
    byId("watch-bots").onclick = () => this.watch();
    byId("lobby-rules").onclick = () => showGuide(this.game, this.game.Table.keys);
    byId("open-replay").onclick = () => byId("replay-file").click();
  }

  get game() {
    return this.games.find(({ name }) => name === this.form.elements.game.value);
  }

  show({ message = "" }, signal) {
    this.signal = signal;
    keepForReload({});
    if (showScreen("lobby")) byId("lobby").querySelector("h1").focus();
    byId("lobby-notice").textContent = message;
    showKeptMatches(this.games, signal).catch((error) => this.tell(error));
  }

  tell({ name, message }) {
    if (name === "AbortError") return;
    byId("lobby-notice").textContent = message;
    byId("lobby-notice").scrollIntoView({ block: "nearest" });
  }

  changed(field) {
    if (field.id === "replay-file") return this.openReplay(field);
    if (field.name === "game") this.showChoices();
    else if (field.name === "players" || field.name === "opponents") this.showEachOpponent(this.choices());
    this.describeOpponents();
    remember("lobby", { game: this.game.name, [`game ${this.game.name}`]: this.choices() });
  }

  choices() {
    const chosen = new FormData(this.form);
    return { ...Object.fromEntries(chosen), opponent: chosen.getAll("opponent") };
  }

  /** The table as the server takes it. */
  table() {
    const { game, players, opponents, opponent, speed } = this.choices();
    return { game, players: Number(players), bots: opponents === EACH ? opponent : [opponents], speed };
  }

  showChoices() {
    const { game } = this;
    const before = recall("lobby")[`game ${game.name}`] ?? {};
    setChildren(
      byId("choices"),
      field("Players", "players", options(game.sizes), before.players, game.usual_size),
      field("Opponents", "opponents", [...botOptions(game), ...options([EACH])], before.opponents),
      game.speeds.length > 0 && field("Bots' reflexes", "speed", options(game.speeds), before.speed, game.usual_speed),
      field("Pace", "pace", options(Object.keys(PACES)), before.pace, "normal"),
      html("div", { id: "each-opponent" }),
    );
    this.showEachOpponent(before);
    this.describeOpponents();
  }

  showEachOpponent(before) {
    const { opponents, players } = this.form.elements;
    const count = opponents.value === EACH ? players.value - 1 : 0;
    const opponent = (_, index) =>
      field(`Opponent ${index + 1}`, "opponent", botOptions(this.game), before.opponent?.[index]);
    const standIn = count > 0 && field("You, when watching", "stand_in", botOptions(this.game), before.stand_in);
    setChildren(byId("each-opponent"), Array.from({ length: count }, opponent), standIn);
  }

  describeOpponents() {
    const { bots } = this.table();
    const chosen = this.game.bots.filter(({ name }) => bots.includes(name));
    setChildren(
      byId("about-opponents"),
      chosen.map(({ name, about }) => html("span", {}, html("b", {}, `${name}: `), about)),
    );
  }

  async open(control, more) {
    if (control.hasAttribute("aria-busy")) return;
    control.setAttribute("aria-busy", true);
    try {
      const { id } = await api.open({ ...this.table(), pace: this.choices().pace, ...more }, this.signal);
      go(`/table/${id}`, { isNew: true });
    } finally {
      control.removeAttribute("aria-busy");
    }
  }

  askForName() {
    const dialog = byId("question");
    const [label, input] = nameField("host-name");
    const refusal = html("p", { class: "refusal", role: "alert" });
    const open = html("button", { id: "open-table", class: "primary" }, "Open a table");
    const onsubmit = (event) => {
      event.preventDefault();
      this.open(open, { friends: true, name: input.value }).catch((error) => (refusal.textContent = error.message));
    };
    const cancel = button("Cancel", { onclick: () => dialog.close() });
    const words = "You will get a link for your friends. Bots take the seats that are left.";
    const answers = html("div", { class: "answers" }, open, cancel);
    setChildren(dialog, html("form", { onsubmit }, html("p", { id: "asked" }, words), label, refusal, answers));
    showDialog(dialog);
  }

  watch() {
    const table = this.table();
    const { stand_in: standIn, pace } = this.choices();
    if (standIn) table.bots.unshift(standIn);
    go("/watch", { table, pace });
  }

  async openReplay(input) {
    const [file] = input.files;
    if (!file) return;
    if (file.size <= LARGEST_REPLAY) go("/replay", { content: await file.arrayBuffer() });
    else if (!/\.json$/i.test(file.name)) this.tell({ message: "That file is not a Baraha replay." });
    else this.tell({ message: "That file is over 64 KB. If it is a replay, open it with: baraha replay --html" });
    input.value = "";
  }
}

function gameTile(game, checked) {
  return html(
    "label",
    { class: "game-tile", "data-game": game.name },
    html("input", { type: "radio", name: "game", value: game.name, checked }),
    html(
      "span",
      { class: "fan", "aria-hidden": "true" },
      game.Table.emblem.map((card) => cardFace(card)),
    ),
    html("span", { class: "origin" }, game.origin),
    html("strong", {}, game.title),
    html("span", { class: "summary" }, game.summary),
  );
}

const options = (values) => values.map((value) => html("option", { value }, capitalised(value)));

function botOptions({ bots }) {
  const namesIn = (heading) => bots.filter(({ group }) => group === heading).map(({ name }) => name);
  const headings = [...new Set(bots.map(({ group }) => group))];
  return headings.map((label) => html("optgroup", { label }, options(namesIn(label))));
}

/** A menu, set to the first of the `wanted` values that it has. */
function field(label, name, children, ...wanted) {
  const select = html("select", { name }, children);
  const offered = [...select.options].map(({ value }) => value);
  select.value = wanted.map(String).find((value) => offered.includes(value)) ?? offered[0];
  return html("label", { class: "field" }, html("span", {}, label), select);
}
