// The view's state, kept in the URL's fragment so that it can be reloaded, undone and shared.

const TEXT = { read: (text) => text, write: (text) => text };

// ";" can separate names, because no name contains one, just as in a folded line.
const NAMES = { read: (text) => text.split(";"), write: (names) => names.join(";") };

const NUMBERS = {
  read: (text) => text.split(",").filter(Boolean).map(Number),
  write: (numbers) => numbers.join(","),
};

const FIELDS = {
  view: [TEXT, ""],
  pane: [TEXT, "graph"],
  zoom: [NAMES, null],
  search: [TEXT, ""],
  range: [NUMBERS, null],
  threads: [NUMBERS, null],
  function: [TEXT, ""],
  sort: [TEXT, "self"],
  theme: [TEXT, ""],
};

export function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(
    Object.entries(FIELDS).map(([key, [type, usual]]) => [key, given.has(key) ? type.read(given.get(key)) : usual]),
  );
}

// With `isStep`, the change gets its own history entry, so that the Back button undoes it.
export function writeAddress(state, isStep) {
  const pairs = Object.entries(FIELDS)
    .filter(([key, [, usual]]) => state[key] !== usual)
    .map(([key, [type]]) => `${key}=${encodeURIComponent(type.write(state[key])).replace(/%2C|%3B/g, decodeURIComponent)}`);
  const fragment = pairs.join("&");
  if (fragment === location.hash.slice(1)) return;
  try {
    history[isStep ? "pushState" : "replaceState"](null, "", `#${fragment}`);
  } catch {
    // A sandboxed preview has no history, and the page works without it.
  }
}
