// Between the lobby and the table.

import { api } from "./api.js";
import { TABLES } from "./games/index.js";
import { showLobby, tellLobby } from "./lobby.js";
import { forgetMatch, recallMatch, rememberMatch } from "./tab.js";

function sitDown(games, state, pace) {
  const game = games.find(({ name }) => name === state.game);
  return new TABLES[game.name](game, state, pace).begin();
}

async function main() {
  const games = await api.games();
  const match = await recallMatch();
  if (match) {
    try {
      return sitDown(games, await api.resume(match.id), match.pace);
    } catch (error) {
      forgetMatch();
      tellLobby(error.message);
    }
  }
  showLobby(games, async (table, pace) => {
    const state = await api.open(table);
    await rememberMatch({ id: state.id, pace });
    sitDown(games, state, pace);
  });
}

main().catch((error) => tellLobby(error.message));
