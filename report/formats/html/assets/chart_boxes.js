// Lays out a track of the flame chart. Pieces that are too narrow to see are taken a few pixels at a
// time, and those pixels show the stack that had the most of them. A box for such a stack is marked.

const PIECE_WIDTH_MIN = 2;
const COLUMN_WIDTH = 4;
// A box is solid if its function was there for this much of it.
const SOLID_SHARE = 0.95;
// Enough for a match of a nanosecond to be chosen before any other stack.
const MATCH_PRIORITY = 1e18;

// Picks the stack that a column shows, by following the heaviest calls from the root.
class HeaviestStack {
  constructor({ parent }) {
    const numbers = () => new Float64Array(parent.length);
    Object.assign(this, { parent, time: numbers(), weight: numbers(), own: numbers(), touched: [], leaves: new Map() });
    this.heaviestChild = new Uint32Array(parent.length);
  }

  add(leaf, time) {
    if (leaf && time) this.leaves.set(leaf, (this.leaves.get(leaf) ?? 0) + time);
  }

  // Gives the stack, and empties the column. Until the next call, `time` has the time of each node.
  take(matched) {
    const { parent, time, weight, own, heaviestChild } = this;
    for (const node of [0, ...this.touched]) time[node] = weight[node] = own[node] = heaviestChild[node] = 0;
    this.touched = [];
    for (const [leaf, leafTime] of this.leaves) {
      own[leaf] = matched?.[leaf] ? leafTime * MATCH_PRIORITY : leafTime;
      for (let node = leaf; node; node = parent[node]) {
        if (!time[node]) this.touched.push(node);
        time[node] += leafTime;
        weight[node] += own[leaf];
        if (weight[node] > weight[heaviestChild[parent[node]]]) heaviestChild[parent[node]] = node;
      }
    }
    this.leaves.clear();
    let node = 0;
    while (heaviestChild[node] && weight[heaviestChild[node]] >= own[node]) node = heaviestChild[node];
    return node;
  }
}

export class ChartLayout {
  constructor(tracks) {
    Object.assign(this, { tracks, heaviest: new HeaviestStack(tracks) });
  }

  // Gives a list of boxes for each row, from left to right, and the `columns` for the band of states.
  // A box has a node, and times `from` and `to`. It is `hatched` unless it was there all that time.
  layOut(track, [from, to], width, matched) {
    const { tracks, heaviest } = this;
    const [pixel, rows, columns] = [(to - from) / width, [], []];
    const timeIn = (piece) => Math.min(to, tracks.endOf(piece)) - Math.max(from, tracks.start[piece]);
    const isInView = (piece) => piece < track.end && tracks.start[piece] < to;
    const isNarrow = (piece) => timeIn(piece) < PIECE_WIDTH_MIN * pixel;
    for (let piece = tracks.pieceAt(track, from), next; isInView(piece); piece = next) {
      const column = { from: Math.max(from, tracks.start[piece]), states: [], first: piece };
      next = piece;
      do {
        heaviest.add(tracks.leaf[next], timeIn(next));
        if (tracks.leaf[next]) column.states[tracks.state[next]] = (column.states[tracks.state[next]] ?? 0) + timeIn(next);
        column.to = Math.min(to, tracks.endOf(next++));
      } while (isNarrow(piece) && isInView(next) && isNarrow(next) && column.to - column.from < COLUMN_WIDTH * pixel);
      if (column.to === column.from) continue;
      const leaf = heaviest.take(matched);
      columns.push({ ...column, isMatch: matched?.[leaf] });
      this.addColumn(rows, column, next, leaf);
    }
    for (const box of rows.flat()) box.hatched = box.time < SOLID_SHARE * (box.to - box.from) || this.isAdrift(box, pixel);
    return { rows, columns };
  }

  addColumn(rows, { from, to, first }, end, leaf) {
    const { parent, row } = this.tracks;
    for (let node = leaf; row[node] >= 0; node = parent[node]) {
      const boxes = (rows[row[node]] ??= []);
      if (boxes.at(-1)?.node !== node || boxes.at(-1).to !== from) boxes.push({ node, from, first, time: 0 });
      Object.assign(boxes.at(-1), { to, end }).time += this.heaviest.time[node];
    }
  }

  // Whether an end of a box is within a block that is wide enough for that to show.
  isAdrift({ first, end }, pixel) {
    const { tracks } = this;
    return [first, end].some((piece) => {
      let [opening, closing] = [piece, piece];
      while (tracks.startsWithinBlock(opening)) opening--;
      while (tracks.startsWithinBlock(closing)) closing++;
      return closing > piece && tracks.endOf(closing - 1) - tracks.start[opening] > COLUMN_WIDTH * pixel;
    });
  }
}
