// The score and the log.

import { byId, html, setChildren } from "./dom.js";

export function showScores({ seats: players }, heading, seats) {
  byId("score-heading").textContent = heading;
  const row = ({ name, score }, seat) =>
    html("li", { "--hue": seats.hue(seat) }, html("span", {}, name), html("b", {}, score));
  setChildren(byId("scores"), players.map(row));
  seats.showScores(players, heading);
}

export function showLog(lines) {
  setChildren(byId("log"));
  addToLog(lines);
}

export function addToLog(lines) {
  const log = byId("log");
  log.append(...lines.map((line) => html("li", {}, line)));
  log.scrollTop = log.scrollHeight;
}

/** On a narrow screen the record lies over the table, when it is asked for. */
export function toggleRecord() {
  const open = byId("record").classList.toggle("open");
  byId("show-record").setAttribute("aria-expanded", open);
  addToLog([]);
}

export function closeRecord() {
  if (byId("record").classList.contains("open")) toggleRecord();
}
