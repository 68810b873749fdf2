// A finished match: the final score, and its hands to review.

import { api } from "./api.js";
import { byId, button, html, setChildren } from "./dom.js";
import { showError } from "./notice.js";
import { go } from "./screens.js";
import { hueOf } from "./seats.js";
import { capitalised, listed } from "./words.js";

export async function showSummary(match, signal) {
  const { game, id, state } = match;
  const direction = game.Table.highScoreWins ? -1 : 1;
  const ranked = state.seats.map((seat, number) => ({ ...seat, number }));
  ranked.sort((one, other) => direction * (one.score - other.score));
  const row = ({ name, score, number }) =>
    html(
      "li",
      { class: number === state.you && "mine", "--hue": hueOf(number, state.you ?? 0, ranked.length) },
      html("span", {}, name),
      html("b", {}, score),
    );
  const heading = html("h1", { tabindex: -1 }, headline(ranked));
  const hands = html("div", {});
  setChildren(
    byId("summary"),
    heading,
    html("p", { class: "lead" }, `This match of ${game.title} has ended.`),
    html("div", { class: "columns" }, html("div", {}, html("h2", {}, game.score), html("ol", { class: "scores" }, ranked.map(row))), hands),
    html("div", { class: "buttons" }, button("To the lobby", { id: "to-lobby", class: "primary", onclick: () => go("/") })),
  );
  heading.focus();
  if (state.you === null) return;
  const played = await api.hands(id, signal);
  const hand = ({ number, result }) =>
    html(
      "li",
      {},
      html("b", { id: `hand-${number}` }, `${capitalised(game.hand)} ${number}: ${result}`),
      button("Review", { "aria-describedby": `hand-${number}`, onclick: () => go(`/table/${id}/hand/${number}`) }),
      button("Save", { "aria-describedby": `hand-${number}`, class: "quiet", onclick: () => saveReplay(match, number) }),
    );
  setChildren(
    hands,
    html("h2", {}, `Your ${game.hand}s`),
    played.length ? html("ol", { class: "matches hands" }, played.map(hand)) : html("p", {}, "None was played to its end."),
  );
}

function headline(ranked) {
  const leaders = ranked.filter(({ score }) => score === ranked[0].score).map(({ name }) => name);
  if (leaders.length === ranked.length) return "All square";
  if (leaders.length > 3) return `${leaders.length} players came out ahead`;
  return `${listed(leaders)} came out ahead`;
}

export async function saveReplay({ id, game }, number) {
  try {
    const href = URL.createObjectURL(new Blob([await api.replay(id, number)], { type: "application/json" }));
    html("a", { href, download: `baraha-${game.name}-${number}.json` }).click();
  } catch (error) {
    showError(error);
  }
}
