// Two promises about input, for every screen: a repeat never answers the next question, and focus is never lost.

// The same key, or a press in the same place, is a repeat if it comes:
const DOUBLE = 500; // this many ms after the first;
const DRUMMING = 300; // or this soon after another repeat;
const TOO_SOON_TO_READ = 300; // or this soon after the question appeared,
const STILL_WAITING = 1200; // as long as the first was no longer ago than this.
const SAME_PLACE = 40; // px
const REPEATABLE = /^(Enter| |[0-9a-z])$/i; // Tab and the arrows only move about, and may be held down.

let question = { since: 0 };
let last = null; // the latest input: what it was, when, and for which question
let swallowingPress = false;

/** What the controls mean has changed, so a repeat of the input that led here must not act on them. */
export function newQuestion() {
  question = { since: performance.now() };
}

function isRepeat(input) {
  const { key, x, y, time } = input;
  const same = last && key === last.key && (key || Math.hypot(x - last.x, y - last.y) < SAME_PLACE);
  const unread = same && time - question.since < TOO_SOON_TO_READ && time - last.time < STILL_WAITING;
  if (same && last.question !== question && (time < last.quietUntil || unread)) {
    last.quietUntil = Math.max(last.quietUntil, time + DRUMMING);
    return true;
  }
  last = { ...input, question, quietUntil: time + DOUBLE };
  return false;
}

function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

export function ignoreRepeats() {
  const first = { capture: true };
  const onKey = (event) => {
    swallowingPress = false;
    const typing = event.target.matches?.("input[type=text]") && event.key !== "Enter";
    const repeated = event.repeat || isRepeat({ key: event.key, time: event.timeStamp });
    if (repeated && !typing && REPEATABLE.test(event.key)) swallow(event);
  };
  const onPress = (event) => {
    swallowingPress = isRepeat({ x: event.clientX, y: event.clientY, time: event.timeStamp });
    if (swallowingPress) swallow(event);
  };
  // A click that assistive technology makes has no press behind it, and a `detail` of 0.
  const onRestOfPress = (event) => swallowingPress && event.detail > 0 && swallow(event);
  addEventListener("keydown", onKey, first);
  addEventListener("pointerdown", onPress, first);
  addEventListener("mousedown", onRestOfPress, first);
  addEventListener("click", onRestOfPress, first);
}

const canHoldFocus = (node) => node && node !== document.body && !node.disabled && node.getClientRects().length > 0;

/** Redraw something. If that takes the focused control away, focus goes to its successor, or else to `fallback`. */
export function keepingFocus(redraw, fallback) {
  const focused = document.activeElement;
  redraw();
  if (canHoldFocus(document.activeElement)) return;
  const successor = focused?.id && document.getElementById(focused.id);
  [successor, fallback()].find(canHoldFocus)?.focus({ preventScroll: true });
}
