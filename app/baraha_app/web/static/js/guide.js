// The rules of a game, in a dialog.

import { byId, button, html, setChildren } from "./dom.js";
import { showDialog } from "./notice.js";

export function showGuide(game, keys) {
  const dialog = byId("guide");
  const section = (heading, points) => [
    html("h3", {}, heading),
    html(
      "ul",
      {},
      points.map((point) => html("li", {}, point)),
    ),
  ];
  setChildren(
    dialog,
    html(
      "header",
      {},
      html("h2", { id: "guide-title" }, `How to play ${game.title}`),
      button("Close", { onclick: () => dialog.close() }, "Esc"),
    ),
    Object.entries(game.rules).flatMap(([heading, points]) => section(heading, points)),
    section(
      "Keys",
      keys.map(([key, use]) => html("span", {}, html("kbd", {}, key), ` ${use}`)),
    ),
  );
  showDialog(dialog);
}
