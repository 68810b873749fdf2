// The states of a match, as the server pushes them: each once, in order, whatever the network does.

import { NO_ANSWER } from "./api.js";
import { clearNotice, showNotice } from "./notice.js";

const SILENCE = 7000; // ms without even a heartbeat, after which the connection is taken for dead
const WORTH_TELLING = 2500;

export class Feed {
  socket = null;
  pause = 100;
  complaint = null;

  /** With `fromTheDeal`, the first state comes with every step of its hand. `signal` ends the feed. */
  constructor(id, { onState, onGone, fromTheDeal, signal }) {
    Object.assign(this, { id, onState, onGone });
    this.had = fromTheDeal ? { hand: 0, steps: 0 } : {};
    signal.addEventListener("abort", () => this.end());
    // A phone that wakes up has lost its connection, and should not wait to find that out.
    const wake = () => document.hidden || this.ended || this.socket || this.connect();
    document.addEventListener("visibilitychange", wake, { signal });
    addEventListener("online", wake, { signal });
    this.connect();
  }

  connect() {
    const address = new URL(`api/matches/${this.id}/feed?${new URLSearchParams(this.had)}`, location.href);
    this.sequence = 0;
    this.socket = new WebSocket(address.href.replace(/^http/, "ws"));
    this.socket.onmessage = ({ data }) => this.receive(JSON.parse(data));
    this.socket.onclose = () => this.reconnect();
    this.expectMore();
  }

  receive(message) {
    if (message.gone) {
      this.end();
      return this.onGone(message.gone);
    }
    const isHeartbeat = "heartbeat" in message;
    const sentBefore = isHeartbeat ? message.heartbeat : message.sequence - 1;
    if (sentBefore > this.sequence) return this.reconnect(); // One is missing, and a new connection makes up for it.
    this.expectMore();
    this.stopComplaining();
    if (isHeartbeat || sentBefore < this.sequence) return;
    this.sequence = message.sequence;
    this.pause = 100;
    this.had = { hand: message.number ?? 0, steps: message.steps ? message.first_step + message.steps.length : 0 };
    // The deadline is on the server's clock, which this device's may not agree with.
    const endsAt = message.deadline && Date.now() + 1000 * (message.deadline - message.now);
    this.onState({ ...message, endsAt });
  }

  expectMore() {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.reconnect(), SILENCE);
  }

  reconnect() {
    this.hangUp();
    this.complaint ??= setTimeout(() => showNotice(NO_ANSWER), WORTH_TELLING);
    this.timer = setTimeout(() => this.connect(), this.pause);
    this.pause = Math.min(2 * this.pause, 2000);
  }

  stopComplaining() {
    if (this.complaint === null) return;
    clearTimeout(this.complaint);
    this.complaint = null;
    clearNotice(NO_ANSWER);
  }

  hangUp() {
    clearTimeout(this.timer);
    if (!this.socket) return;
    this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
    this.socket = null;
  }

  end() {
    this.ended = true;
    this.hangUp();
    this.stopComplaining();
  }
}
