// The boxes of a flame graph. They are made only when looked at, so a huge tree costs no more than
// the part that is wide enough to draw. A box has a label, weights, and its parent and depth.
import { addWeights, extent, extentAt, noWeights } from "./weigh.js";

class Box {
  constructor(source, parent, label, weights) {
    Object.assign(this, { source, parent, label, weights, extent: extent(weights) });
    this.depth = parent ? parent.depth + 1 : 0;
  }

  get name() {
    return this.source.about.names[this.source.about.labels.name[this.label]];
  }

  get children() {
    return (this.found ??= this.findChildren());
  }

  // The path that leads to this box, leaving out the root.
  get path() {
    const boxes = [];
    for (let box = this; box.parent; box = box.parent) boxes.push(box);
    return boxes.reverse();
  }

  // Follows `names` downwards, and gives the last box that the tree has on that path.
  follow(names) {
    let box = this;
    for (const name of names) {
      const child = box.children.find((candidate) => candidate.name === name);
      if (!child) break;
      box = child;
    }
    return box;
  }
}

function sumNodes(weighed, which, nodes) {
  const weights = noWeights(weighed);
  for (const node of nodes) addWeights(weights, weighed, which, node);
  return weights;
}

// The tree has a node for each function. Those of one name share a box, as they share a folded line.
class CalleeBox extends Box {
  constructor(source, parent, nodes) {
    const { weighed } = source;
    const heaviest = nodes.reduce((a, b) => (extentAt(weighed, "total", b) > extentAt(weighed, "total", a) ? b : a));
    super(source, parent, weighed.tree.label[heaviest], sumNodes(weighed, "total", nodes));
    this.nodes = nodes;
  }

  get self() {
    return sumNodes(this.source.weighed, "self", this.nodes);
  }

  // Whether this box or one below it is a match of the search (search.js).
  leadsTo({ inward }) {
    return this.nodes.some((node) => inward[node]);
  }

  findChildren() {
    const { about, weighed } = this.source;
    const byName = new Map();
    for (const parent of this.nodes) {
      for (let node = weighed.tree.firstChild[parent]; node; node = weighed.tree.nextSibling[node]) {
        if (!extentAt(weighed, "total", node)) continue;
        const name = about.labels.name[weighed.tree.label[node]];
        if (!byName.has(name)) byName.set(name, []);
        byName.get(name).push(node);
      }
    }
    const children = [...byName.values()].map((nodes) => new CalleeBox(this.source, this, nodes));
    return children.sort((a, b) => (a.name < b.name ? -1 : 1));
  }
}

// `stacks` holds pairs: the node where a stack ends, and the next of its nodes on the way up.
class CallerBox extends Box {
  constructor(source, parent, label, stacks) {
    const weights = noWeights(source.weighed);
    for (let i = 0; i < stacks.length; i += 2) addWeights(weights, source.weighed, "self", stacks[i]);
    super(source, parent, label, weights);
    this.stacks = stacks;
  }

  leadsTo({ outward, matches }) {
    return matches[this.label] || this.stacks.some((node, index) => index % 2 && outward[node]);
  }

  findChildren() {
    const { tree } = this.source.weighed;
    const byName = new Map();
    for (let i = 0; i < this.stacks.length; i += 2) {
      const node = this.stacks[i + 1];
      if (!node) continue;
      const name = this.source.about.labels.name[tree.label[node]];
      if (!byName.has(name)) byName.set(name, { label: tree.label[node], stacks: [] });
      byName.get(name).stacks.push(this.stacks[i], tree.parent[node]);
    }
    return [...byName.values()]
      .map(({ label, stacks }) => new CallerBox(this.source, this, label, stacks))
      .sort((a, b) => b.extent - a.extent);
  }
}

export function rootBox(about, weighed, inverted) {
  if (!inverted) return new CalleeBox({ about, weighed }, null, [0]);
  const stacks = [];
  for (let node = 1; node < weighed.tree.size; node++)
    if (extentAt(weighed, "self", node)) stacks.push(node, node);
  return new CallerBox({ about, weighed }, null, weighed.tree.label[0], stacks);
}
