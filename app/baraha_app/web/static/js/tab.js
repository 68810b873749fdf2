// Which match this tab plays. It survives a reload, and no other tab shares it.

const KEY = "baraha.match";
const LOCK_WAIT = 1500; // ms for the page before a reload to let go

export async function rememberMatch(match) {
  sessionStorage.setItem(KEY, JSON.stringify(match));
  await claim(match.id);
}

export function forgetMatch() {
  sessionStorage.removeItem(KEY);
}

export async function recallMatch() {
  const match = JSON.parse(sessionStorage.getItem(KEY));
  // A duplicated tab inherits the storage, but not the lock.
  if (match && (await claim(match.id))) return match;
  forgetMatch();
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
