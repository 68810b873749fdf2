// The person's cards, as buttons.

import { cardFace, cardName } from "./cards.js";
import { byId, html, setChildren } from "./dom.js";
import { flyIn } from "./motion.js";

export class Hand {
  cards = [];
  buttons = [];

  /** `onPick` gets the slot of a card that is pressed, and whether that was by Enter or Space on the card itself. */
  constructor(onPick) {
    this.onPick = onPick;
    setChildren(byId("hand"));
  }

  /** Cards that stay slide to their new slots, and those that are new come from the rectangle `origin`. */
  show(cards, origin) {
    if (cards === this.cards || (JSON.stringify(cards) === JSON.stringify(this.cards) && !(origin && cards.includes(null)))) return;
    const places = new Map(this.cards.map((card, slot) => [card, this.place(slot)]));
    places.delete(null);
    this.cards = cards;
    this.buttons = cards.map((card, slot) => this.build(card, slot));
    setChildren(byId("hand"), this.buttons);
    let arrivals = 0;
    cards.forEach((card, slot) => {
      const face = this.buttons[slot].firstChild;
      if (places.has(card)) flyIn(face, places.get(card), { duration: 220 });
      else if (card !== null || slot === cards.length - 1) flyIn(face, origin, { delay: 70 * arrivals++ });
    });
  }

  build(card, slot) {
    const properties = {
      type: "button",
      disabled: true,
      "aria-label": cardName(card),
      "data-card": card ?? "unseen",
      "--from-middle": slot - (this.cards.length - 1) / 2,
      onclick: (event) => this.onPick(slot, { onTheCard: event.isTrusted && event.detail === 0 }),
    };
    return html("button", properties, cardFace(card), html("kbd", { "aria-hidden": "true" }, slot + 1));
  }

  place = (slot) => this.buttons[slot]?.getBoundingClientRect();

  press(slot) {
    this.buttons[slot]?.click();
  }

  enable(on) {
    for (const button of this.buttons) button.disabled = !on;
  }

  /** Lift the cards in these slots, and lower the others. */
  lift(slots) {
    this.buttons.forEach((button, slot) => button.setAttribute("aria-pressed", slots.includes(slot)));
  }
}
