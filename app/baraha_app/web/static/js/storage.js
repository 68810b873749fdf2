// What this browser remembers by itself. The matches are the server's to keep.

const MATCHES_NOTED = 20;
const unstored = new Map(); // for a browser that refuses storage

export function recall(name) {
  try {
    return unstored.get(name) ?? JSON.parse(localStorage.getItem(`baraha.${name}`)) ?? {};
  } catch {
    return {};
  }
}

export function remember(name, changes) {
  store(name, { ...recall(name), ...changes });
}

function store(name, value) {
  try {
    localStorage.setItem(`baraha.${name}`, JSON.stringify(value));
  } catch {
    unstored.set(name, value);
  }
}

/** What the server has yet to hear of a match, kept through a reload: a move on its way, the gaze, false starts. */
export const notesOn = (id) => recall("notes")[id] ?? {};

export function keepNotes(id, changes) {
  const others = Object.entries(recall("notes")).filter(([other]) => other !== id);
  store("notes", Object.fromEntries([...others.slice(-MATCHES_NOTED), [id, { ...notesOn(id), ...changes }]]));
}
