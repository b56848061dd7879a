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

// The tracks, with their stacks as the nodes of a tree. That is the scene's tree, with more nodes for
// time that has no stack and for folded calls. A piece's `leaf` is 0 if it shows nothing.
export class Tracks {
  constructor({ about, state, tree, nodeOf }, pieces) {
    Object.assign(this, pieces, { about, parent: Array.from(tree.parent), label: Array.from(tree.label) });
    const firstMarker = about.hiddenLabel + 1;
    this.foldedLabel = firstMarker + about.chart.states.length;
    const added = new Map();
    const childOf = (parent, label) => {
      const key = parent * about.labels.name.length + label;
      if (!added.has(key)) added.set(key, this.label.push(label) - 1);
      this.parent[added.get(key)] = parent;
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
    // A track's heading names its thread, so that level of the tree has no row.
    this.row = new Int32Array(this.parent.length).fill(-1);
    for (let node = 1; node < this.parent.length; node++) {
      const isThread = !this.parent[node] && about.kinds[about.labels.kind[this.label[node]]].isThread;
      if (!isThread) this.row[node] = this.row[this.parent[node]] + 1;
    }
    this.lanes = this.lanes.map((track) => this.measure(track)).filter(({ rows }) => rows);
  }

  measure(track) {
    let [rows, from, to] = [0, Infinity, 0];
    for (let piece = track.first; piece < track.end; piece++) {
      if (!this.leaf[piece]) continue;
      rows = Math.max(rows, this.row[this.leaf[piece]] + 1);
      from = Math.min(from, this.start[piece]);
      to = this.endOf(piece);
    }
    return { ...track, rows, from, to };
  }

  endOf(piece) {
    return this.start[piece] + this.length[piece];
  }

  isInBlock(piece) {
    return Boolean(this.flags[piece] & (OPENS_BLOCK | IN_BLOCK));
  }

  // Whether the piece's start lies within a block, and so is not a time at which anything happened.
  startsWithinBlock(piece) {
    return Boolean(this.flags[piece] & IN_BLOCK);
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

  // Adds up the pieces from `from` up to `to` whose leaf is wanted. Samples count where their piece starts.
  sum(track, [from, to], isWanted, sums = { time: 0, running: 0, waiting: 0, samples: 0, inBlocks: 0 }) {
    for (let piece = this.pieceAt(track, from); piece < track.end && this.start[piece] < to; piece++) {
      if (!this.leaf[piece] || (isWanted && !isWanted(this.leaf[piece]))) continue;
      const time = Math.min(to, this.endOf(piece)) - Math.max(from, this.start[piece]);
      const { isRunning, isWait } = this.about.chart.states[this.state[piece]];
      sums.time += time;
      sums.running += isRunning ? time : 0;
      sums.waiting += isWait ? time : 0;
      sums.inBlocks += this.isInBlock(piece) ? time : 0;
      sums.samples += this.start[piece] >= from ? this.samples[piece] : 0;
    }
    return sums;
  }
}
