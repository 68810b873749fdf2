// The lobby's list of this browser's matches.

import { api } from "./api.js";
import { byId, button, html, setChildren } from "./dom.js";
import { keepingFocus } from "./input.js";
import { ask, showError } from "./notice.js";
import { go } from "./screens.js";

const WHEN = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

/** The latest match that can go on comes first in the lobby, and all of them come last. */
export async function showKeptMatches(games, signal) {
  const { matches, notice } = await api.matches(signal);
  if (notice) byId("lobby-notice").textContent ||= notice;
  const remove = (match) => {
    const action = () => api.remove(match.id).then(() => showKeptMatches(games, signal));
    ask(deletionQuestion(match), [["Delete", "really-delete", () => action().catch(showError)]], "Keep it");
  };
  const latest = matches.find(({ finished, damaged }) => !finished && !damaged);
  const deleteButton = (match) =>
    button("Delete", { class: "quiet delete", "aria-describedby": `about-${match.id}`, onclick: () => remove(match) });
  const redraw = () => {
    setChildren(byId("latest"), latest && html("li", {}, about(latest, games), openButton(latest, "go-on")));
    setChildren(
      byId("kept").querySelector("ol"),
      matches.map((match) =>
        html("li", {}, about(match, games, `about-${match.id}`), !match.damaged && openButton(match), deleteButton(match)),
      ),
    );
    byId("kept").hidden = matches.length === 0;
  };
  keepingFocus(redraw, () => (matches.length ? byId("kept-heading") : byId("start")));
}

function deletionQuestion({ friends, finished }) {
  if (!friends) return "Delete this match and its hands? That cannot be undone.";
  return `Delete this match from your list? ${finished ? "" : "You give up your seat. "}The others keep it.`;
}

function openButton({ id, finished }, buttonId) {
  const properties = { id: buttonId, class: buttonId ? "primary" : "open", "aria-describedby": `about-${id}` };
  return button(finished ? "Review" : "Go on", { ...properties, onclick: () => go(`/table/${id}`) });
}

function about(match, games, id) {
  const when = WHEN.format(1000 * match.updated);
  const game = games.find(({ name }) => name === match.game);
  if (!game) return html("span", { id }, html("b", {}, "A damaged match"), html("span", {}, `${when}. It cannot be opened.`));
  const friends = match.seats.filter(({ person }, seat) => person && seat !== match.you).map(({ name }) => name);
  const company = friends.length ? `with ${friends.join(", ")}` : match.friends ? "for friends" : "against bots";
  const stage = match.finished ? "Finished" : match.number ? `In ${game.hand} ${match.number}` : "Not yet dealt";
  const score = match.number > 0 && ` · Your ${game.score.toLowerCase()}: ${match.seats[match.you].score}`;
  return html("span", { id }, html("b", {}, `${game.title} ${company}`), html("span", {}, stage, score, ` · ${when}`));
}
