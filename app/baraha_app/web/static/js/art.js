// The drawings: suits, court figures, a bot's face and a hand. They need no font.

import { svg } from "./dom.js";

// Each fits a square from -10 to 10. In the order of card numbers: clubs, diamonds, hearts, spades.
const SUITS = [
  "M0-10a4.7 4.7 0 0 1 3.7 7.6A4.7 4.7 0 1 1 1 4.2C1.2 7 2 8.8 3.8 10h-7.6C-2 8.8-1.2 7-1 4.2a4.7 4.7 0 1 1-2.7-6.6A4.7 4.7 0 0 1 0-10z",
  "M0-10.5Q3.5-4.5 8.2 0 3.5 4.5 0 10.5-3.5 4.5-8.2 0-3.5-4.5 0-10.5z",
  "M0 10C-2.5 5.5-9.5 1.5-9.5-4a4.9 4.9 0 0 1 9.5-1.6A4.9 4.9 0 0 1 9.5-4C9.5 1.5 2.5 5.5 0 10z",
  "M0-10.5C2.5-6 9-3 9 2a4.3 4.3 0 0 1-8 2.3C1.2 7 2 8.8 3.8 10h-7.6C-2 8.8-1.2 7-1 4.3A4.3 4.3 0 0 1-9 2c0-5 6.5-8 9-12.5z",
];

export function suitMark(suit, x, y, size, upsideDown = false) {
  const scale = size / 20;
  return svg("path", { d: SUITS[suit], transform: `translate(${x} ${y}) scale(${upsideDown ? -scale : scale})` });
}

const path = (d, tone) => svg("path", { d, class: tone });
const dot = (cx, cy, r, tone) => svg("circle", { cx, cy, r, class: tone });

// For the jack, queen and king: what lies behind the face, and what is worn over it.
const COURT = [
  () => [
    [path("M35 56h30v19q-15 6-30 0z", "gold")],
    [
      path("M58 50q4-14 17-16-2 12-13 18z", "gold"),
      path("M32 58q2-14 19-13 15 1 17 13z", "ink"),
      path("M33 55h34v4H33z", "gold"),
    ],
  ],
  () => [
    [path("M35 56h30l5 33H30z", "ink")],
    [
      path("M35 57l-2-13 10 6 7-13 7 13 10-6-2 13z", "gold"),
      dot(50, 36, 2.6, "ink"),
      dot(33, 43, 2, "ink"),
      dot(67, 43, 2, "ink"),
    ],
  ],
  () => [
    [path("M35 56h30v20H35z", "silver")],
    [
      path("M38 70q12 6 24 0 0 16-12 21-12-5-12-21z", "silver"),
      path("M34 58V38l8 8 8-11 8 11 8-8v20z", "gold"),
      dot(50, 52, 2.6, "ink"),
    ],
  ],
];

/** The bust of a jack (0), queen (1) or king (2), on a card of 100 by 140. */
export function courtFigure(index, suit) {
  const [behind, worn] = COURT[index]();
  const robe = [path("M24 116v-13q2-16 26-19 24 3 26 19v13z", "ink"), path("M36 87l14 11 14-11-14-4z", "gold")];
  const face = [
    svg("ellipse", { cx: 50, cy: 67, rx: 12, ry: 15, class: "skin" }),
    dot(45, 65, 1.4, "dark"),
    dot(55, 65, 1.4, "dark"),
  ];
  const smile = path("M46 75q4 3.5 8 0-4 1.2-8 0z", "dark");
  const badge = svg("g", { class: "paper" }, suitMark(suit, 50, 107, 12));
  return svg("g", { transform: "translate(0 -3)" }, ...behind, ...robe, ...face, ...worn, smile, badge);
}

const icon = (viewBox, name, ...parts) => svg("svg", { viewBox, class: name, "aria-hidden": "true" }, ...parts);

export const botFace = () =>
  icon(
    "0 0 24 24",
    "face",
    svg("path", {
      "fill-rule": "evenodd",
      d: "M12 2.5a1.6 1.6 0 0 1 .7 3V7H16a4 4 0 0 1 4 4v5a4 4 0 0 1-4 4H8a4 4 0 0 1-4-4v-5a4 4 0 0 1 4-4h3.3V5.5a1.6 1.6 0 0 1 .7-3zM8.8 10.5a1.6 1.6 0 1 0 .01 0zm6.4 0a1.6 1.6 0 1 0 .01 0zM9 15.8q3 3 6 0z",
    }),
  );

export const personFace = () => icon("0 0 24 24", "face", dot(12, 8, 4.3), path("M4 20.5a8 7 0 0 1 16 0z"));

/** Arrows round a ring, clockwise. */
export function ringOfArrows() {
  const arrow = (turn) => svg("path", { d: "M-31-31A44 44 0 0 1 31-31l-1-9m1 9l-9-1", transform: `rotate(${turn})` });
  return icon("-50 -50 100 100", "ring", ...[60, 180, 300].map(arrow));
}

/** A hand from above, with its fingers at the top and its sleeve at the bottom. */
export function handShape() {
  const finger = (x, top, turn) =>
    svg("rect", { x, y: top, width: 13, height: 78 - top, rx: 6.5, transform: `rotate(${turn} ${x + 6} 74)` });
  const parts = () => [
    finger(25, 16, -11),
    finger(38, 8, -3),
    finger(51, 13, 5),
    finger(62, 28, 14),
    svg("rect", { x: 21, y: 52, width: 15, height: 48, rx: 7.5, transform: "rotate(-42 32 96)" }),
    path("M24 60h53v22q0 17-10 25v20H35v-20q-11-8-11-25z"),
  ];
  return icon(
    "-5 0 100 160",
    "hand-shape",
    svg("g", { class: "outline" }, ...parts()),
    svg("g", { class: "skin" }, ...parts()),
    svg("rect", { x: 29, y: 118, width: 44, height: 38, rx: 6, class: "sleeve" }),
  );
}
