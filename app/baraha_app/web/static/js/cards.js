// Cards as elements. A card is a number: 4 * (rank - 1) + suit.

import { courtFigure, suitMark } from "./art.js";
import { html, svg } from "./dom.js";

const RANKS = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"];
const RANK_WORDS = { A: "ace", J: "jack", Q: "queen", K: "king" };
const SUIT_WORDS = ["clubs", "diamonds", "hearts", "spades"];

// Where the pips of each rank lie: how far down the side columns, and how far down the middle one, from 0 to 1.
const PIPS = {
  2: [[], [0, 1]],
  3: [[], [0, 0.5, 1]],
  4: [[0, 1], []],
  5: [[0, 1], [0.5]],
  6: [[0, 0.5, 1], []],
  7: [[0, 0.5, 1], [0.25]],
  8: [
    [0, 0.5, 1],
    [0.25, 0.75],
  ],
  9: [[0, 1 / 3, 2 / 3, 1], [0.5]],
  10: [
    [0, 1 / 3, 2 / 3, 1],
    [1 / 6, 5 / 6],
  ],
};

export function cardName(card) {
  if (card === null) return "unseen card";
  const rank = RANKS[card >> 2];
  return `${RANK_WORDS[rank] ?? rank} of ${SUIT_WORDS[card & 3]}`;
}

/** A card face up, or face down if it is null. A `small` one has a large index and no pips. */
export function cardFace(card, { small = false } = {}) {
  if (card === null) return cardBack();
  const [rank, suit] = [RANKS[card >> 2], card & 3];
  const picture = small ? smallPicture(rank, suit) : [index(rank, suit, 0), index(rank, suit, 180), ...middle(card)];
  return html(
    "span",
    { class: `card ${SUIT_WORDS[suit]}`, role: "img", "aria-label": cardName(card) },
    svg("svg", { viewBox: "0 0 100 140", "aria-hidden": "true" }, ...picture),
  );
}

export const cardBack = () => html("span", { class: "card back" });

function rankText(rank, x, y, size) {
  const narrow = rank.length > 1 && { textLength: size * 0.92, lengthAdjust: "spacingAndGlyphs" };
  return svg("text", { x, y, "font-size": size, ...narrow }, rank);
}

const smallPicture = (rank, suit) => [rankText(rank, 50, 66, 72), suitMark(suit, 50, 103, 50)];

const index = (rank, suit, turn) =>
  svg("g", { transform: `rotate(${turn} 50 70)` }, rankText(rank, 14, 24, 24), suitMark(suit, 14, 35, 11));

function middle(card) {
  const [rank, suit] = [(card >> 2) + 1, card & 3];
  if (rank === 1) return [suitMark(suit, 50, 70, 46)];
  if (rank > 10)
    return [svg("g", { transform: "translate(50 70) scale(0.92) translate(-50 -70)" }, courtFigure(rank - 11, suit))];
  const [sides, centre] = PIPS[rank];
  const pip = (x) => (down) => suitMark(suit, x, 30 + 80 * down, rank > 6 ? 16 : 19, down > 0.5);
  return [...sides.map(pip(35)), ...sides.map(pip(65)), ...centre.map(pip(50))];
}
