// Requests to the server. What comes of a command arrives apart from its reply, through the match's feed.

import { sleep } from "./motion.js";
import { clearNotice, showNotice } from "./notice.js";

export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const STALE = 409; // The question has been answered already, probably by an earlier try of this request.
export const NO_ANSWER = "The server does not answer. Is baraha serve still running? Trying again…";
const PATIENCE = 6000; // ms for a try, which a paused server never answers
const LONG_PATIENCE = 120_000; // for a review, a hint or a hand to watch
const WORTH_TELLING = 3500;

/** The answer's text; or null if none came, and the request may or may not have arrived. */
async function attempt(method, path, body, patience) {
  const sent = body instanceof Blob ? body : JSON.stringify(body);
  const payload = body && { headers: { "content-type": "application/json" }, body: sent };
  let response, text;
  try {
    response = await fetch(`api/${path}`, { method, ...payload, signal: AbortSignal.timeout(patience) });
    text = await response.text();
  } catch {
    return null;
  }
  if (response.ok) return text;
  const explained = response.headers.get("content-type") === "application/json";
  throw new ApiError(explained ? JSON.parse(text).error : "Sorry: the server failed.", response.status);
}

/** Tries until there is an answer, or `signal` says that nobody wants it now. Any request may be repeated. */
async function answerTo(method, path, { body, slow = false, signal } = {}) {
  let told = false;
  const tell = () => {
    told = true;
    showNotice(NO_ANSWER);
  };
  const timer = slow ? null : setTimeout(tell, WORTH_TELLING);
  try {
    for (let pause = 150; ; pause = Math.min(2 * pause, 2000)) {
      const text = await attempt(method, path, body, slow ? LONG_PATIENCE : PATIENCE);
      signal?.throwIfAborted();
      if (text !== null) return text;
      if (pause > 300) tell();
      await sleep(pause);
    }
  } finally {
    clearTimeout(timer);
    if (told) clearNotice(NO_ANSWER);
  }
}

const request = async (...parts) => JSON.parse(await answerTo(...parts));

/** It tells the server that a request is a repeat: the same match is opened, and a command is done once. */
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-").padEnd(16, "0");

export const api = {
  games: () => request("GET", "games"),
  matches: (signal) => request("GET", "matches", { signal }),
  open: (table, signal) => request("POST", "matches", { body: { ...table, key: newKey() }, signal }),
  practise: (body, signal) => request("POST", "practices", { body: { ...body, key: newKey() }, slow: true, signal }),
  remove: (id) => request("DELETE", `matches/${id}`),
  command: (id, body) => request("POST", `matches/${id}/commands`, { body: { ...body, key: newKey() } }),
  hint: (id, signal) => request("GET", `matches/${id}/hint`, { slow: true, signal }),
  invitation: (id, signal) => request("GET", `matches/${id}/invitation`, { signal }),
  hands: (id, signal) => request("GET", `matches/${id}/hands`, { signal }),
  replay: (id, number) => answerTo("GET", `matches/${id}/hands/${number}/replay`),
  review: (id, number, signal) => request("GET", `matches/${id}/hands/${number}/review`, { slow: true, signal }),
  reviewFile: (body, seat, signal) =>
    request("POST", seat == null ? "reviews" : `reviews?seat=${seat}`, { body, slow: true, signal }),
  watch: (body, signal) => request("POST", "watches", { body, slow: true, signal }),
};
