// Each game's own table, which the server keeps in that game's folder.

import { byId, html } from "./dom.js";

/** Fetch a game's script and style. Gives the game, with its class of table as `Table`. */
export async function withTable(game) {
  const style = html("link", { rel: "stylesheet", href: `games/${game.name}/table.css` });
  const styled = new Promise((resolve) => (style.onload = style.onerror = resolve));
  byId("last-style").before(style);
  const [script] = await Promise.all([import(`../games/${game.name}/table.js`), styled]);
  return { ...game, Table: script.default };
}
