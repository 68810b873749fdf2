// Between the lobby and the table.

import { api, GONE } from "./api.js";
import { button } from "./dom.js";
import { withTable } from "./games.js";
import { showLobby, tellLobby } from "./lobby.js";
import { showNotice } from "./notice.js";
import { ENDED } from "./table.js";
import { forgetMatch, recallMatch, rememberMatch } from "./tab.js";

function sitDown(games, state, pace) {
  const game = games.find(({ name }) => name === state.game);
  return new game.Table(game, state, pace).begin();
}

async function main() {
  const games = await Promise.all((await api.games()).map(withTable));
  for (let match; (match = await recallMatch()); ) {
    try {
      return sitDown(games, await api.resume(match.id), match.pace);
    } catch (error) {
      if (error.status !== GONE) throw error;
      forgetMatch();
      tellLobby(ENDED);
    }
  }
  showLobby(games, async (table, pace) => {
    const state = await api.open(table);
    await rememberMatch({ id: state.id, pace });
    sitDown(games, state, pace);
  });
}

main().catch((error) => showNotice(error.message, button("Try again", { onclick: () => location.reload() })));
