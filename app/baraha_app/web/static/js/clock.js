// The time that is left, among friends, before the table goes on without whoever it waits for.

import { byId } from "./dom.js";

const SHOWN_FROM = 20; // seconds

export class Clock {
  constructor(signal) {
    byId("clock").hidden = true;
    signal.addEventListener("abort", () => clearTimeout(this.timer));
  }

  show(state) {
    clearTimeout(this.timer);
    const { endsAt, prompt, outcome, question } = state;
    const left = Math.ceil((endsAt - Date.now()) / 1000);
    // The race has a deadline of its own, and showing that would give the race away.
    const runs = Boolean(endsAt) && left > 0 && !question.endsWith("race");
    byId("clock").hidden = !runs || left > SHOWN_FROM;
    byId("clock").classList.toggle("mine", Boolean(prompt));
    byId("clock").textContent = outcome ? `Next deal in ${left} s` : `${left} s left`;
    if (runs) this.timer = setTimeout(() => this.show(state), 1000);
  }

  hide() {
    clearTimeout(this.timer);
    byId("clock").hidden = true;
  }
}
