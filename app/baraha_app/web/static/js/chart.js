// The graph of a seat's chance to win, move by move.

import { html, svg } from "./dom.js";

/** `go` gets the index of a frame that is pressed. Returns the graph, and a function that marks the present frame. */
export function chanceGraph(frames, go) {
  const x = (index) => (100 * index) / Math.max(1, frames.length - 1);
  const points = frames.flatMap(({ chance }, index) => (chance == null ? [] : [[x(index), 100 - 100 * chance]]));
  const even = 100 - 100 / frames[0].seats.length;
  const cursor = svg("line", { class: "cursor", y1: 0, y2: 100 });
  const plot = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": "Chance to win, move by move" },
    svg("line", { class: "even", x1: 0, x2: 100, y1: even, y2: even }),
    points.length > 0 && svg("polygon", { points: [[points[0][0], 100], ...points, [points.at(-1)[0], 100]].join(" ") }),
    svg("polyline", { points: points.join(" ") }),
    cursor,
  );
  const dots = frames.map(
    ({ chance, verdict }, index) =>
      verdict?.played.standing === "worse" && html("span", { class: "mistake", "--x": `${x(index)}%`, "--y": `${100 - 100 * chance}%` }),
  );
  const onclick = ({ clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    go(Math.round(((clientX - left) / width) * (frames.length - 1)));
  };
  const scale = html("div", { class: "scale", "aria-hidden": "true" }, html("span", {}, "100%"), html("span", {}, "0%"));
  const node = html("div", { class: "graph" }, scale, html("div", { class: "plot", onclick }, plot, dots));
  return [node, (index) => ["x1", "x2"].forEach((end) => cursor.setAttribute(end, x(index)))];
}
