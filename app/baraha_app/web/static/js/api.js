// Talking to the server.

import { sleep } from "./motion.js";
import { clearNotice, showNotice } from "./notice.js";

export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const GONE = 404;
const PATIENCE = 6000; // ms for a try, which a paused server never answers
const LONG_PATIENCE = 120_000; // for a review, a hand to watch, or loading bots
const WORTH_TELLING = 3500; // a little longer than the server waits for a bot
const STILL_WAITING = "Still waiting for the server…";
const NO_ANSWER = "The server does not answer. Is baraha serve still running? Trying again…";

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
  throw new ApiError(`Sorry: ${explained ? JSON.parse(text).error : "the server failed"}.`, response.status);
}

/** Tries until there is an answer. Any request may be repeated, since a move names the turn that it is for. */
async function answerTo(method, path, body, patience = PATIENCE) {
  let told = null;
  const tell = (text) => showNotice((told = text));
  const timer = setTimeout(() => told ?? tell(patience === PATIENCE ? NO_ANSWER : STILL_WAITING), WORTH_TELLING);
  try {
    for (let pause = 150; ; pause = Math.min(2 * pause, 2000)) {
      const text = await attempt(method, path, body, patience);
      if (text !== null) return text;
      if (pause > 150) tell(NO_ANSWER);
      await sleep(pause);
    }
  } finally {
    clearTimeout(timer);
    if (told) clearNotice(told);
  }
}

const request = async (...parts) => JSON.parse(await answerTo(...parts));

export const api = {
  games: () => request("GET", "games"),
  open: (table) => request("POST", "matches", table, LONG_PATIENCE),
  practise: (replay, movesMade) => request("POST", "practices", { replay, moves_made: movesMade }, LONG_PATIENCE),
  resume: (id) => request("GET", `matches/${id}`),
  leave: (id) => attempt("DELETE", `matches/${id}`, undefined, 1000),
  deal: ({ id, turn }) => request("POST", `matches/${id}/deals`, { turn }),
  move: ({ id, turn }, move) => request("POST", `matches/${id}/moves`, { turn, move }),
  retry: ({ id, turn }) => request("POST", `matches/${id}/retries`, { turn }),
  hint: ({ id }) => request("GET", `matches/${id}/hint`),
  replay: ({ id }) => answerTo("GET", `matches/${id}/replay`),
  review: ({ id }, number) => request("GET", `matches/${id}/reviews/${number}`, undefined, LONG_PATIENCE),
  reviewFile: (file) => request("POST", "reviews", file, LONG_PATIENCE),
  watch: (table) => request("POST", "watches", table, LONG_PATIENCE),
};
