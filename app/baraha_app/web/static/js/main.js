// Which screen each address shows.

import { api } from "./api.js";
import { button } from "./dom.js";
import { withTable } from "./games.js";
import { ignoreRepeats } from "./input.js";
import { Lobby } from "./lobby.js";
import { Match } from "./match.js";
import { showNotice } from "./notice.js";
import { startRouting } from "./screens.js";
import { reviewFile, reviewHand, watchBots } from "./studies.js";

async function main() {
  ignoreRepeats();
  const games = await Promise.all((await api.games()).map(withTable));
  const lobby = new Lobby(games);
  let visit = new AbortController(); // Leaving a screen calls off whatever it was waiting for.
  let match = null; // It stays open under the review of one of its hands, so that the person keeps their seat.

  startRouting(([screen, id, , number], data) => {
    visit.abort();
    visit = new AbortController();
    const { signal } = visit;
    if (match && !(screen === "table" && id === match.id)) {
      match.close();
      match = null;
    }
    if (screen === "table" && /^[\w-]+$/.test(id ?? "")) {
      match ??= new Match(id, games, data);
      match.setCovered(Boolean(number));
      if (number) reviewHand(match, Number(number), data, signal);
    } else if (screen === "replay" && data.content) reviewFile(data, signal);
    else if (screen === "watch" && data.table) watchBots(data, signal);
    else lobby.show(data, signal);
  });
}

main().catch((error) => showNotice(error.message, button("Try again", { onclick: () => location.reload() })));
