// Which match this tab plays. It survives a reload, and no other tab shares it.

const KEY = "baraha.match";
const LOCK_WAIT = 1500; // ms for the page before a reload to let go

export async function rememberMatch(match) {
  sessionStorage.setItem(KEY, JSON.stringify(match));
  await claim(match.id);
}

const stored = () => JSON.parse(sessionStorage.getItem(KEY));

/** After a practice hand, the tab goes back to the match that it came from. */
export function forgetMatch() {
  const { back } = stored() ?? {};
  if (back) sessionStorage.setItem(KEY, JSON.stringify(back));
  else sessionStorage.removeItem(KEY);
}

/** It is played after the next reload. Gives the id of the practice hand that it replaces, if any. */
export function beginPractice(id) {
  const present = stored();
  const back = present?.practice ? present.back : present;
  sessionStorage.setItem(KEY, JSON.stringify({ id, pace: present?.pace ?? 1, practice: true, back }));
  return present?.practice && present.id;
}

/** What the server has yet to hear of, kept through a reload: a move on its way, the gaze, false starts. */
export const notes = () => stored()?.notes ?? {};

export function keepNotes(more) {
  if (stored()) sessionStorage.setItem(KEY, JSON.stringify({ ...stored(), notes: { ...notes(), ...more } }));
}

export async function recallMatch() {
  const match = stored();
  // A duplicated tab inherits the storage, but not the lock.
  if (match && (await claim(match.id))) return match;
  sessionStorage.removeItem(KEY);
  return null;
}

/** False only if another tab holds the match. A browser that offers no locks, or denies them, cannot tell. */
function claim(id) {
  if (!navigator.locks) return true;
  return new Promise((resolve) => {
    const name = `${KEY}.${id}`; // An id may start with "-", which the name of a lock may not.
    const signal = AbortSignal.timeout(LOCK_WAIT);
    const holdForEver = () => new Promise(() => resolve(true));
    navigator.locks.request(name, { signal }, holdForEver).catch(() => resolve(!signal.aborted));
  });
}
