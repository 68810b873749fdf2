// One beat of 1-2-3 Pass in real time: the shout, the pile if there is one, and the person's slap.

const SHOUT = ["1", "2", "3", "Pass!"];

export class Beat {
  timers = [];
  cuedAt = null;

  /** `show` has `word(text)`, `cue()`, `land(seat)` and `falseStart()`. */
  constructor(show) {
    this.show = show;
  }

  /** Resolves when the shout is over; or, in a race, with the seconds from the cue to the slap. */
  run(seconds, race) {
    return new Promise((resolve) => {
      this.finish = (reaction) => {
        this.timers.forEach(clearTimeout);
        resolve(reaction);
      };
      SHOUT.forEach((word, index) => {
        const at = (seconds * index) / (SHOUT.length - 1);
        if (!race || at < race.cue) this.at(at, () => this.show.word(word));
      });
      if (race) this.at(race.cue, () => this.cue(race));
      else this.at(seconds, () => this.finish(null));
    });
  }

  cue(race) {
    this.show.cue();
    for (const { seat, at } of race.hands) {
      if (at <= race.cue) this.show.land(seat, { atOnce: true });
      else this.at(at - race.cue, () => this.show.land(seat));
    }
    // The clock starts with the frame that shows the cue, so that a slow device costs the person nothing.
    requestAnimationFrame(() => (this.cuedAt = performance.now()));
    this.at(race.patience, () => this.finish(race.patience));
  }

  /** `time` is that of the key or the touch itself. */
  slap(time) {
    if (this.cuedAt !== null && time >= this.cuedAt) return this.finish((time - this.cuedAt) / 1000);
    this.show.falseStart();
  }

  at(seconds, action) {
    this.timers.push(setTimeout(action, 1000 * seconds));
  }
}
