// The flame chart's data: a track of pieces for each lane, which report/analysis/track.h describes.
// Times are in nanoseconds since the recording began.
import { openColumns } from "./data.js";

const [STACKLESS, FIRST_NODE] = [1, 2];
const [IS_FOLDED, OPENS_BLOCK, IN_BLOCK] = [1, 2, 4];

export async function loadTracks(about) {
  const column = await openColumns("chart");
  const [counts, grains] = [column(Uint32Array), column(Float64Array)];
  const [stack, state, flags] = [column(Uint32Array), column(Uint8Array), column(Uint8Array)];
  const [length, samples] = [column(Float64Array), column(Float64Array)];
  const start = new Float64Array(length.length);
  let piece = 0;
  const lanes = Array.from(counts, (count, lane) => {
    const first = piece;
    for (let time = about.time.start; piece < first + count; time += length[piece++]) start[piece] = time;
    return { lane, first, end: piece, grain: grains[lane] };
  });
  return { lanes, stack, state, flags, start, length, samples };
}

function joinColumns(first, second) {
  const joined = new Uint32Array(first.length + second.length);
  joined.set(first);
  joined.set(second, first.length);
  return joined;
}

// The tracks, with their stacks as the nodes of a tree. That is the scene's tree, with more nodes for
// time that has no stack and for folded calls. A piece's `leaf` is 0 if it shows nothing.
export class Tracks {
  constructor({ about, state, tree, nodeOf }, pieces) {
    const firstMarker = about.hiddenLabel + 1;
    Object.assign(this, pieces, { about, foldedLabel: firstMarker + about.chart.states.length });
    const [added, parents, labels] = [new Map(), [], []];
    const childOf = (parent, label) => {
      const key = parent * about.labels.name.length + label;
      if (added.has(key)) return added.get(key);
      added.set(key, tree.size + parents.length);
      parents.push(parent);
      labels.push(label);
      return added.get(key);
    };
    this.leaf = this.stack.map((stack, piece) => {
      if (!stack) return 0;
      const written = Math.max(0, stack - FIRST_NODE);
      const node = nodeOf ? nodeOf[written] : written;
      if (!node && (written || state.focus)) return 0;
      if (stack === STACKLESS) return childOf(0, firstMarker + this.state[piece]);
      return this.flags[piece] & IS_FOLDED ? childOf(node, this.foldedLabel) : node;
    });
    this.parent = joinColumns(tree.parent, parents);
    this.label = joinColumns(tree.label, labels);
    // A track's heading names its thread, so that level of the tree has no row.
    this.row = new Int32Array(this.parent.length).fill(-1);
    for (let node = 1; node < this.parent.length; node++) {
      const isThread = !this.parent[node] && about.kinds[about.labels.kind[this.label[node]]].isThread;
      if (!isThread) this.row[node] = this.row[this.parent[node]] + 1;
    }
    const measured = this.lanes.map((track) => this.measure(track));
    this.lanes = measured.filter(({ rows }) => rows);
    this.lanesThatDrop = measured.filter(({ dropsFolded }) => dropsFolded);
  }

  // A focus drops the brief calls above its function, and some of those may have been to it.
  dropsFolded(piece) {
    return !this.leaf[piece] && Boolean(this.flags[piece] & IS_FOLDED);
  }

  measure(track) {
    let [rows, samples, from, to, dropsFolded] = [0, 0, Infinity, 0, false];
    for (let piece = track.first; piece < track.end; piece++) {
      dropsFolded ||= this.dropsFolded(piece);
      if (!this.leaf[piece]) continue;
      rows = Math.max(rows, this.row[this.leaf[piece]] + 1);
      samples += this.samples[piece];
      from = Math.min(from, this.start[piece]);
      to = this.endOf(piece);
    }
    return { ...track, rows, samples, from, to, dropsFolded };
  }

  endOf(piece) {
    return this.start[piece] + this.length[piece];
  }

  isInBlock(piece) {
    return Boolean(this.flags[piece] & (OPENS_BLOCK | IN_BLOCK));
  }

  // Gives the `first` and `end` piece of the block that a piece is in, and its times `from` and `to`.
  // An exact piece is a block by itself.
  blockOf(piece) {
    let [first, end] = [piece, piece + 1];
    while (this.flags[first] & IN_BLOCK) first--;
    while (this.flags[end] & IN_BLOCK) end++;
    return { first, end, from: this.start[first], to: this.endOf(end - 1) };
  }

  // The first piece of a track that ends after `time`, or holds a sample at it.
  pieceAt({ first, end }, time) {
    while (first < end) {
      const middle = (first + end) >> 1;
      if (this.endOf(middle) > time || this.start[middle] >= time) end = middle;
      else first = middle + 1;
    }
    return first;
  }

  // Calls visit(piece, from, to, share) for each piece in a window. Where the window cuts a block,
  // nothing says which of its pieces were on which side, so each gets the same `share` of its length.
  visit(track, [from, to], visit) {
    for (let piece = this.pieceAt(track, from); piece < track.end && this.start[piece] < to; ) {
      const block = this.blockOf(piece);
      const [left, right] = [Math.max(from, block.from), Math.min(to, block.to)];
      const share = block.to > block.from ? (right - left) / (block.to - block.from) : 1;
      const place = (time) => (time === block.to ? right : left + (time - block.from) * share);
      for (piece = block.first; piece < block.end; piece++) visit(piece, place(this.start[piece]), place(this.endOf(piece)), share);
    }
  }

  // Marks the nodes that pass `test`, and all below them.
  markStacks(test) {
    const marks = new Uint8Array(this.parent.length);
    for (let node = 1; node < marks.length; node++) marks[node] = marks[this.parent[node]] || test(node);
    return marks;
  }

  isUnder(leaf, node) {
    while (this.row[leaf] > this.row[node]) leaf = this.parent[leaf];
    return leaf === node;
  }

  // Adds to `sums` the pieces in a window that pass isWanted(piece). Times and samples are estimates
  // if the window cuts a block or a piece that has them.
  sum(track, window, isWanted, sums = { time: 0, running: 0, waiting: 0, samples: 0 }) {
    this.visit(track, window, (piece, from, to, share) => {
      sums.dropsFolded ||= this.dropsFolded(piece);
      if (!this.leaf[piece] || (isWanted && !isWanted(piece))) return;
      const { isRunning, isWait } = this.about.chart.states[this.state[piece]];
      sums.time += to - from;
      sums.running += isRunning ? to - from : 0;
      sums.waiting += isWait ? to - from : 0;
      sums.samples += this.samples[piece] * share;
      sums.hasBlocks ||= this.isInBlock(piece);
      sums.hasFolded ||= Boolean(this.flags[piece] & IS_FOLDED);
      sums.estimatesTime ||= share < 1 && this.isInBlock(piece);
      sums.estimatesSamples ||= share < 1 && this.samples[piece] > 0;
    });
    return sums;
  }
}
