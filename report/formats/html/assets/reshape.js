// Applies focus, hide and fold-recursion to a view's tree, as lib/profile/reshape.c does to stacks.
// A path of the tree is a thread, a stack, and for a wait its state. A waker follows that as the
// separator, its stack from the innermost frame outwards, and who it was.
import { linkTree } from "./data.js";

// Whether a frame is code, rather than a thread, a state or a marker. Only code can be reshaped.
export function isCode(about, label) {
  return Boolean(about.labels.isCode[label]);
}

function markNamed(about, wanted) {
  const { labels, names, qualifiedNames } = about;
  const isNamed = (name, label) => wanted.includes(names[name]) || wanted.includes(names[qualifiedNames.get(label)]);
  return Uint8Array.from(labels.name, (name, label) => isCode(about, label) && isNamed(name, label));
}

class Reshaper {
  parents = [0];
  children = new Map();

  constructor(about, tree, { focus, hide, fold }) {
    Object.assign(this, { about, tree, fold, labels: [tree.label[0]] });
    this.focuses = markNamed(about, focus ? [focus] : []);
    this.hides = markNamed(about, hide ?? []);
    // For each old node: the new node that its path has reached, the one that its stack started
    // under, and whether the focus keeps that stack.
    this.reached = new Uint32Array(tree.size);
    this.start = new Uint32Array(tree.size);
    this.isKept = new Uint8Array(tree.size).fill(!focus);
  }

  kindOf(node) {
    return this.about.kinds[this.about.labels.kind[this.tree.label[node]]];
  }

  // Finds or adds a node of the new tree.
  descend(parent, label) {
    const key = parent * this.hides.length + label;
    if (!this.children.has(key)) {
      this.children.set(key, this.parents.length);
      this.parents.push(parent);
      this.labels.push(label);
    }
    return this.children.get(key);
  }

  isRecursion(first, second) {
    const functionOf = this.about.labels.function;
    return this.fold && functionOf[first] !== 0 && functionOf[first] === functionOf[second];
  }

  addFrame(node) {
    const label = this.tree.label[node];
    let at = this.reached[node];
    if (this.focuses[label] && !this.isKept[node]) [at, this.isKept[node]] = [this.start[node], 1];
    if (!this.hides[label]) at = this.descend(this.isRecursion(this.labels[at], label) ? this.parents[at] : at, label);
    this.reached[node] = at;
  }

  // The new node of a stack that ends at `node`. If no frame of it is left, a marker stands for it.
  endOf(node) {
    const isEmptied = this.reached[node] === this.start[node] && isCode(this.about, this.tree.label[node]);
    return isEmptied ? this.descend(this.start[node], this.about.hiddenLabel) : this.reached[node];
  }

  // Adds the waker's part of the path from `separator` to `last`, and gives its end, or 0.
  addWaker(separator, last) {
    const { parent, label } = this.tree;
    const recorded = [];
    for (let node = parent[last]; node !== separator; node = parent[node]) recorded.push(label[node]);
    const outermost = recorded.findIndex((frame) => this.focuses[frame]);
    if (outermost < 0 && !this.isKept[separator]) return 0;
    const frames = recorded
      .slice(Math.max(0, outermost))
      .filter((frame) => !this.hides[frame])
      .filter((frame, depth, all) => !this.isRecursion(frame, all[depth + 1] ?? label[0]));
    if (recorded.length && !frames.length) frames.push(this.about.hiddenLabel);
    return [...frames.reverse(), label[last]].reduce((at, frame) => this.descend(at, frame), this.reached[separator]);
  }

  run() {
    const { size, parent, label, firstChild } = this.tree;
    const [nodeOf, separatorOf] = [new Uint32Array(size), new Uint32Array(size)];
    for (let node = 1; node < size; node++) {
      const caller = parent[node];
      if ((separatorOf[node] = separatorOf[caller])) {
        if (!firstChild[node]) nodeOf[node] = this.addWaker(separatorOf[node], node);
        continue;
      }
      for (const column of [this.reached, this.start, this.isKept]) column[node] = column[caller];
      const { isThread, isWait, isSeparator } = this.kindOf(node);
      if (isThread || isWait || isSeparator)
        this.start[node] = this.reached[node] = this.descend(this.endOf(caller), label[node]);
      else this.addFrame(node);
      if (isSeparator) separatorOf[node] = node;
      if (this.isKept[node]) nodeOf[node] = this.endOf(node);
    }
    return { tree: linkTree(Uint32Array.from(this.parents), Uint32Array.from(this.labels)), nodeOf };
  }
}

// Gives the new `tree`, and `nodeOf`: for each old node, the new one at which a stack that ended
// there now ends, or 0 if the focus drops it. `nodeOf` is null if the state reshapes nothing.
export function reshape(about, tree, { focus, hide, fold }) {
  if (!focus && !hide && !fold) return { tree, nodeOf: null };
  // Hiding a frame can bring two calls together, also in a page that was written folded.
  return new Reshaper(about, tree, { focus, hide, fold: fold || about.written.isFolded }).run();
}
