// Which functions the table lists, and in what order.

// What a comparison's table can be narrowed to.
export const SUBSETS = [
  { id: "", title: "All", has: () => true },
  { id: "changed", title: "Changed", has: ({ verdict }) => verdict.significant },
  { id: "new", title: "New", has: ({ total }) => !total[1] },
  { id: "gone", title: "Gone", has: ({ total }) => !total[0] },
];

const NOISE = { text: "noise", significant: false };

// Verdicts are not computed here. The view lists those of `report --view diff` that are not noise,
// in its order. A function gets the first that is significant, or else the one on its total.
export function addVerdicts(view, functions) {
  for (const entry of functions.all) entry.verdicts = { self: NOISE, total: NOISE };
  view.verdicts.forEach(({ label, part, text, significant }, rank) => {
    const entry = functions.ofLabel(label);
    if (entry) entry.verdicts[part] = { text, significant, rank };
  });
  for (const entry of functions.all) {
    const { self, total } = entry.verdicts;
    entry.verdict = self.significant && !total.significant ? { ...self, text: `self ${self.text}` } : total;
  }
}

// In a comparison the columns show, and sort by, the change.
function numberIn(entry, column) {
  return entry[column][0] - (entry[column][1] ?? 0);
}

function byVerdict(a, b) {
  const rank = ({ verdict }) => verdict.rank ?? Number.MAX_SAFE_INTEGER;
  const size = (entry) => Math.abs(numberIn(entry, "total"));
  return b.verdict.significant - a.verdict.significant || rank(a) - rank(b) || size(b) - size(a);
}

function orderBy(column) {
  if (column === "verdict") return byVerdict;
  if (column === "name" || column === "module") return (a, b) => a[column].localeCompare(b[column]);
  return (a, b) => numberIn(b, column) - numberIn(a, column) || numberIn(b, "total") - numberIn(a, "total");
}

// A sort is the name of a column, with "-" before it for the reverse order.
export function sortOf({ view, state }) {
  const reversed = state.sort.startsWith("-");
  const columns = [...(view.compares ? ["verdict"] : []), "self", "total", "woke", "name", "module"];
  const column = columns.find((name) => name === state.sort.slice(Number(reversed))) ?? columns[0];
  return { column, reversed };
}

export function subsetOf({ view, state }) {
  return (view.compares && SUBSETS.find(({ id }) => id === state.only)) || SUBSETS[0];
}

export function listFunctions(scene) {
  const { column, reversed } = sortOf(scene);
  const [order, subset] = [orderBy(column), subsetOf(scene)];
  return scene.functions.all
    .filter((entry) => subset.has(entry) && (!scene.matches || scene.matches[entry.label]))
    .sort((a, b) => (reversed ? -1 : 1) * order(a, b));
}
