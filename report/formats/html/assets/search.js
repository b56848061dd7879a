// Finds the frames that a search matches. The SVG's script reads a search by the same rules.
import { addWeights, extentAt, noWeights } from "./weigh.js";

export function escapePattern(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

// A match may run on into the detail that the table adds to a name, but must not begin there.
function matchLabels({ names, labels, kinds, qualifiedNames }, expression) {
  const byName = names.map((name) => expression.test(name));
  const matches = Uint8Array.from(labels.name, (name, label) => byName[name] && !kinds[labels.kind[label]].isSeparator);
  for (const [label, qualified] of qualifiedNames) {
    const start = names[qualified].search(expression);
    if (start >= 0 && start < names[labels.name[label]].length) matches[label] = 1;
  }
  return matches;
}

// Marks the labels that match. Text that is a part of some name, as "operator(" or "[no stack]" may
// be, means itself, and other text is a regular expression. Text in lower case ignores case.
// Gives undefined without a search, and null for text that is neither.
export function findMatches(about, text) {
  if (!text) return undefined;
  const flags = text === text.toLowerCase() ? "i" : "";
  const literal = matchLabels(about, new RegExp(escapePattern(text), flags));
  if (literal.includes(1)) return literal;
  try {
    return matchLabels(about, new RegExp(text, flags));
  } catch {
    return null;
  }
}

// Gives the `weights` of the stacks that have a match, and marks each node that is a match or has
// one among its callers (`outward`), or among its callees (`inward`).
export function locateMatches(weighed, matches) {
  const { size, parent, label } = weighed.tree;
  const [outward, inward, weights] = [new Uint8Array(size), new Uint8Array(size), noWeights(weighed)];
  for (let node = 1; node < size; node++) {
    outward[node] = outward[parent[node]] | matches[label[node]];
    if (outward[node] && !outward[parent[node]]) addWeights(weights, weighed, "total", node);
  }
  for (let node = size - 1; node > 0; node--) {
    if (matches[label[node]] && extentAt(weighed, "total", node)) inward[node] = 1;
    inward[parent[node]] |= inward[node];
  }
  return { matches, weights, outward, inward };
}
