// How the state is spelt in the URL's fragment, so that it can be reloaded, undone and shared.

const TEXT = { read: (text) => text, write: (text) => text };

// ";" can separate names, because no name contains one, just as in a folded line.
const NAMES = { read: (text) => text.split(";"), write: (names) => names.join(";") };

const NUMBERS = {
  read: (text) => text.split(",").filter(Boolean).map(Number),
  write: (numbers) => numbers.join(","),
};

const FLAG = { read: (text) => text === "1", write: () => "1" };

// Each field of the state, with its type and its usual value, which the address leaves out.
const FIELDS = {
  view: [TEXT, ""],
  pane: [TEXT, "graph"],
  zoom: [NAMES, null],
  search: [TEXT, ""],
  range: [NUMBERS, null],
  threads: [NUMBERS, null],
  focus: [TEXT, ""],
  hide: [NAMES, null],
  fold: [FLAG, false],
  function: [TEXT, ""],
  sort: [TEXT, ""],
  only: [TEXT, ""],
  theme: [TEXT, ""],
};

export function readAddress(address) {
  const given = new URLSearchParams(address.slice(1));
  return Object.fromEntries(
    Object.entries(FIELDS).map(([key, [type, usual]]) => [key, given.has(key) ? type.read(given.get(key)) : usual]),
  );
}

export function addressOf(state) {
  const encode = (text) => encodeURIComponent(text).replace(/%2C|%3B/g, decodeURIComponent);
  const pairs = Object.entries(FIELDS)
    .filter(([key, [, usual]]) => state[key] !== usual)
    .map(([key, [type]]) => `${key}=${encode(type.write(state[key]))}`);
  return `#${pairs.join("&")}`;
}
