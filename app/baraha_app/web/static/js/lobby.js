// Choosing the game, the table size and the opponents.

import { cardFace } from "./cards.js";
import { byId, html, setChildren } from "./dom.js";
import { showGuide } from "./guide.js";
import { reviewFile, watch } from "./studies.js";

const PACES = { Leisurely: 1.6, Normal: 1, Brisk: 0.4 }; // factors on the pauses between bots' moves
const MIXED = "Choose each…";

export function tellLobby(message) {
  byId("lobby").hidden = false;
  byId("lobby-notice").textContent = message;
}

/** `start` gets the table to ask the server for, and the pace. */
export function showLobby(games, start) {
  const form = byId("setup");
  const chosenGame = () => games.find(({ name }) => name === form.elements.game.value);
  setChildren(
    byId("games"),
    games.map((game, index) => gameTile(game, index === 0)),
  );
  showChoices(chosenGame(), form);
  form.addEventListener("change", ({ target }) => {
    if (target.name === "game") showChoices(chosenGame(), form);
    else if (target.name === "players" || target.name === "opponents") showEachOpponent(chosenGame(), form);
  });
  const chosenTable = () => {
    const chosen = new FormData(form);
    const bots = chosen.getAll(chosen.get("opponents") === MIXED ? "opponent" : "opponents");
    return { game: chosen.get("game"), players: Number(chosen.get("players")), bots, speed: chosen.get("speed") };
  };
  const attempt = async (id, action) => {
    byId(id).disabled = true;
    tellLobby("");
    byId(id).setAttribute("aria-busy", true);
    await action().catch((error) => tellLobby(error.message));
    byId(id).removeAttribute("aria-busy");
    byId(id).disabled = false;
  };
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt("start", () => start(chosenTable(), PACES[new FormData(form).get("pace")] ?? 1));
  });
  byId("watch-bots").addEventListener("click", () => {
    const table = chosenTable();
    // Where each is chosen, your own seat has a bot too.
    if (form.elements.stand_in) table.bots.unshift(form.elements.stand_in.value);
    attempt("watch-bots", () => watch(table));
  });
  byId("open-replay").addEventListener("click", () => byId("replay-file").click());
  byId("replay-file").addEventListener("change", async ({ target }) => {
    if (target.files[0]) await attempt("open-replay", () => reviewFile(target.files[0]));
    target.value = "";
  });
  byId("lobby-rules").addEventListener("click", () => showGuide(chosenGame(), chosenGame().Table.keys));
  byId("lobby").hidden = false;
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

function showChoices(game, form) {
  setChildren(
    byId("choices"),
    field("Players", "players", game.sizes, game.usual_size),
    field("Opponents", "opponents", [...game.bots, MIXED], game.usual_bot),
    game.speeds.length
      ? field("Bots' reflexes", "speed", game.speeds, game.usual_speed)
      : field("Pace", "pace", Object.keys(PACES), "Normal"),
    html("div", { id: "each-opponent" }),
  );
  showEachOpponent(game, form);
}

function showEachOpponent(game, form) {
  const before = new FormData(form).getAll("opponent");
  const count = form.elements.opponents.value === MIXED ? form.elements.players.value - 1 : 0;
  const opponent = (_, index) => field(`Opponent ${index + 1}`, "opponent", game.bots, before[index] ?? game.usual_bot);
  const standIn = field("Your seat, when watching", "stand_in", game.bots, form.elements.stand_in?.value ?? game.usual_bot);
  setChildren(byId("each-opponent"), Array.from({ length: count }, opponent), count > 0 && standIn);
}

function field(label, name, values, usual) {
  const capitalised = (value) => String(value).replace(/^./, (first) => first.toUpperCase());
  const options = values.map((value) => html("option", { value, selected: value === usual }, capitalised(value)));
  return html("label", { class: "field" }, html("span", {}, label), html("select", { name }, options));
}
