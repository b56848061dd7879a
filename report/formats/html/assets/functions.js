// Sums a weighed tree by function, as the `top` view does. Recursion counts once in each stack.
import { addWeights, extentAt, noWeights } from "./weigh.js";

// For each node, the one that is charged with its self weight. Every wait ends in the same few
// scheduler functions, so a wait is charged to its innermost frame outside the kernel.
function findCharged(tree, kindOf) {
  const charged = new Uint32Array(tree.size);
  const outside = new Uint32Array(tree.size);
  for (let node = 1; node < tree.size; node++) {
    const parent = tree.parent[node];
    const kind = kindOf(node);
    outside[node] = kind.isKernel || kind.isThread ? outside[parent] : node;
    if (charged[parent] !== parent) charged[node] = charged[parent];
    else if (kind.isWait) charged[node] = outside[parent] || parent;
    else charged[node] = node;
  }
  return charged;
}

function walkWeighed(weighed, enter, leave) {
  const { firstChild, nextSibling, parent } = weighed.tree;
  for (let node = firstChild[0]; node; ) {
    const weighs = extentAt(weighed, "total", node) > 0;
    if (weighs) enter(node);
    if (weighs && firstChild[node]) {
      node = firstChild[node];
      continue;
    }
    if (weighs) leave(node);
    while (node && !nextSibling[node]) {
      node = parent[node];
      if (node) leave(node);
    }
    node = nextSibling[node];
  }
}

// Adds each node's total to the entry that `entryOf` gives, unless one of the node's ancestors was
// already added to that entry.
function sumOnce(weighed, entryOf) {
  walkWeighed(
    weighed,
    (node) => {
      const entry = entryOf(node);
      if (entry && entry.open++ === 0) addWeights(entry.total, weighed, "total", node);
    },
    (node) => {
      const entry = entryOf(node);
      if (entry) entry.open--;
    },
  );
}

export class Functions {
  constructor(about, weighed) {
    const { tree } = weighed;
    const kindOf = (node) => about.kinds[about.labels.kind[tree.label[node]]];
    const isFunction = (node) => node && (tree.parent[node] || !kindOf(node).isThread);
    Object.assign(this, { about, weighed, isFunction });
    const entries = new Map();
    const charged = findCharged(tree, kindOf);
    sumOnce(weighed, (node) => isFunction(node) && this.entryIn(entries, node));
    for (let node = 1; node < tree.size; node++)
      if (isFunction(charged[node]) && extentAt(weighed, "self", node))
        addWeights(this.entryIn(entries, charged[node]).self, weighed, "self", node);
    this.all = [...entries.values()];
  }

  keyOf(node) {
    const { labels, names } = this.about;
    const label = this.weighed.tree.label[node];
    return labels.name[label] * names.length + labels.module[label];
  }

  entryIn(entries, node) {
    const key = this.keyOf(node);
    if (!entries.has(key)) {
      const { labels, names } = this.about;
      const label = this.weighed.tree.label[node];
      const [name, module] = [names[labels.name[label]], names[labels.module[label]]];
      const [self, total] = [noWeights(this.weighed), noWeights(this.weighed)];
      entries.set(key, { key, label, name, module, self, total, open: 0 });
    }
    return entries.get(key);
  }

  // The functions that call `entry` directly, or that it calls.
  relatives(entry, callers) {
    const entries = new Map();
    sumOnce(this.weighed, (node) => {
      const caller = this.weighed.tree.parent[node];
      if (!this.isFunction(caller)) return null;
      const [own, other] = callers ? [node, caller] : [caller, node];
      return this.keyOf(own) === entry.key && this.entryIn(entries, other);
    });
    return [...entries.values()];
  }
}
