// The pile of hands in 1-2-3 Pass.

import { handShape } from "../../js/art.js";
import { html, setChildren } from "../../js/dom.js";
import { flyIn } from "../../js/motion.js";

export class Pile {
  node = html("div", { class: "pile", "aria-hidden": "true" });
  landed = [];

  constructor(seats) {
    this.seats = seats;
  }

  /** Put a seat's hand on top, reaching in from where it sits. One that is a cue must show at once. */
  land(seat, { atOnce = false } = {}) {
    if (this.landed.includes(seat)) return;
    const [from, to] = [this.seats.place(seat), this.node.getBoundingClientRect()];
    const angle = Math.atan2(to.x - from.x - from.width / 2, from.y + from.height / 2 - to.y);
    const hand = html(
      "span",
      { "--hue": this.seats.hue(seat), "--angle": `${angle}rad`, "data-seat": seat },
      handShape(),
    );
    this.node.append(hand);
    this.landed.push(seat);
    if (!atOnce) flyIn(hand, from, { duration: 130 });
  }

  /** Lift the hands that are not where `order` has them. */
  keepOnly(order) {
    const wrong = this.landed.findIndex((seat, place) => seat !== order[place]);
    if (wrong < 0) return;
    this.landed.length = wrong;
    setChildren(this.node, [...this.node.children].slice(0, wrong));
  }
}
