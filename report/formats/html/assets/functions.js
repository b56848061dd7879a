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
    else if (kind.isWait || kind.isSeparator) charged[node] = outside[parent] || parent;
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

// Adds each node's total to the `sum` of the entry that `entryOf` gives, unless one of the node's
// ancestors was already added to that entry.
function sumOnce(weighed, sum, entryOf) {
  walkWeighed(
    weighed,
    (node) => {
      const entry = entryOf(node);
      if (entry && entry.open++ === 0) addWeights(entry[sum], weighed, "total", node);
    },
    (node) => {
      const entry = entryOf(node);
      if (entry) entry.open--;
    },
  );
}

// Marks the separator of each wait and all that is below it, which is the waker's stack.
function findWakers(tree, kindOf) {
  const inWaker = new Uint8Array(tree.size);
  for (let node = 1; node < tree.size; node++) inWaker[node] = inWaker[tree.parent[node]] || kindOf(node).isSeparator;
  return inWaker;
}

export class Functions {
  constructor(about, weighed) {
    const { tree } = weighed;
    const kindOf = (node) => about.kinds[about.labels.kind[tree.label[node]]];
    const inWaker = findWakers(tree, kindOf);
    // A waker's stack starts with the separator, and ends with who the waker was.
    const isFunction = (node) =>
      inWaker[node]
        ? tree.firstChild[node] && !kindOf(node).isSeparator && !kindOf(node).isMissing
        : node && (tree.parent[node] || !kindOf(node).isThread);
    Object.assign(this, { about, weighed, isFunction, inWaker });
    const entries = (this.byKey = new Map());
    const charged = findCharged(tree, kindOf);
    sumOnce(weighed, "total", (node) => isFunction(node) && this.entryIn(entries, node));
    this.hasWakers = inWaker.includes(1);
    if (this.hasWakers)
      sumOnce(weighed, "woke", (node) => inWaker[node] && isFunction(node) && this.entryIn(entries, node));
    for (let node = 1; node < tree.size; node++)
      if (isFunction(charged[node]) && extentAt(weighed, "self", node))
        addWeights(this.entryIn(entries, charged[node]).self, weighed, "self", node);
    this.all = [...entries.values()];
  }

  // The function of a frame, if it has any weight. A thread may have a function's name.
  ofLabel(label) {
    const { isThread, isSeparator } = this.about.kinds[this.about.labels.kind[label]];
    return isThread || isSeparator ? undefined : this.byKey.get(this.keyOf(label));
  }

  // Only functions that share their name have a qualified one. Those differ in it or in their module.
  keyOf(label) {
    const { labels, names, qualifiedNames } = this.about;
    const qualified = qualifiedNames.get(label);
    return qualified ? (labels.module[label] + 1) * names.length + qualified : labels.name[label];
  }

  entryIn(entries, node) {
    const { labels, names, qualifiedNames } = this.about;
    const label = this.weighed.tree.label[node];
    const key = this.keyOf(label);
    if (!entries.has(key)) {
      const name = names[qualifiedNames.get(label) ?? labels.name[label]];
      const [self, total, woke] = [noWeights(this.weighed), noWeights(this.weighed), noWeights(this.weighed)];
      entries.set(key, { key, label, name, module: "", id: `${name};`, self, total, woke, open: 0 });
    }
    const entry = entries.get(key);
    const module = names[labels.module[label]];
    // The address holds the chosen function as its `id`.
    if (module && !entry.module) Object.assign(entry, { module, id: `${entry.name};${module}` });
    return entry;
  }

  // The functions that call `entry` directly, or that it calls. In a waker's stack, the child is
  // the caller.
  relatives(entry, callers) {
    const entries = new Map();
    sumOnce(this.weighed, "total", (node) => {
      const parent = this.weighed.tree.parent[node];
      if (!this.isFunction(parent) || !this.isFunction(node)) return null;
      const [own, other] = callers === !this.inWaker[node] ? [node, parent] : [parent, node];
      return this.keyOf(this.weighed.tree.label[own]) === entry.key && this.entryIn(entries, other);
    });
    return [...entries.values()];
  }
}
