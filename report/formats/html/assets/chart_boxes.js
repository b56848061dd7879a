// Lays out a track of the flame chart. Pieces that are too narrow to see are taken a few pixels at a
// time, and those pixels show the stack that had the most of them. A box for such a stack is marked.

const PIECE_WIDTH_MIN = 2;
const COLUMN_WIDTH = 4;
// A box is solid if its function was there for this much of it.
const SOLID_SHARE = 0.95;
// Outer calls that have this much of a track's stacks are the first to go when it must be shorter.
const COMMON_SHARE = 0.9;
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
    Object.assign(this, { tracks, heaviest: new HeaviestStack(tracks), commonRows: new Map() });
  }

  // How many rows lie above the innermost of the program's functions that nearly all of a track is in.
  countCommonRows(track) {
    const { tracks, heaviest } = this;
    if (this.commonRows.has(track)) return this.commonRows.get(track);
    let whole = 0;
    for (let piece = track.first; piece < track.end; piece++) {
      if (!tracks.parent[tracks.leaf[piece]]) continue;
      heaviest.add(tracks.leaf[piece], tracks.length[piece]);
      whole += tracks.length[piece];
    }
    const { labels, chart } = tracks.about;
    const isOwn = (node) => chart.ownKinds.includes(labels.kind[tracks.label[node]]);
    let node = heaviest.take();
    while (node && !(heaviest.time[node] >= COMMON_SHARE * whole && isOwn(node))) node = tracks.parent[node];
    this.commonRows.set(track, Math.max(0, tracks.row[node] - 1));
    return this.commonRows.get(track);
  }

  // Gives a list of boxes for each of the `rows` from `firstRow` on, and the `band` of states. A box
  // has a node, its times `from` and `to`, and its pieces from `first` up to `end`. It `isAdrift` if an
  // end of it is within a block, and is `hatched` unless its function was there all that time.
  layOut(track, window, width, { matched, firstRow }) {
    const { tracks, heaviest } = this;
    const pixel = (window[1] - window[0]) / width;
    const layout = { rows: [], band: [], pixel, firstRow, matched };
    let column = null;
    tracks.visit(track, window, (piece, from, to) => {
      const isNarrow = to - from < PIECE_WIDTH_MIN * pixel;
      if (column && !(isNarrow && column.isNarrow && from - column.from < COLUMN_WIDTH * pixel)) {
        this.addColumn(layout, column);
        column = null;
      }
      column ??= { from, first: piece, isNarrow, states: [] };
      [column.to, column.end] = [to, piece + 1];
      heaviest.add(tracks.leaf[piece], to - from);
      if (tracks.leaf[piece]) column.states[tracks.state[piece]] = (column.states[tracks.state[piece]] ?? 0) + to - from;
    });
    if (column) this.addColumn(layout, column);
    for (const box of layout.rows.flat()) {
      box.isAdrift = this.splitsBlock(box.first, pixel) || this.splitsBlock(box.end, pixel);
      box.hatched = box.isAdrift || box.time < SOLID_SHARE * (box.to - box.from);
    }
    return { rows: layout.rows, band: layout.band };
  }

  // A stack that ends above the first row shows its innermost frame there.
  addColumn({ rows, band, pixel, firstRow, matched }, { from, to, first, end, states }) {
    const { parent, row } = this.tracks;
    const leaf = this.heaviest.take(matched);
    // What is thinner than a pixel would only cut the boxes around it in two.
    const isHairline = to - from < pixel && rows[0]?.at(-1).to === from && !matched?.[leaf];
    if (isHairline) for (const box of rows.map((boxes) => boxes.at(-1))) box.time += box.to === from ? this.heaviest.time[box.node] : 0;
    for (let node = isHairline ? 0 : leaf; row[node] >= (node === leaf ? 0 : firstRow); node = parent[node]) {
      const boxes = (rows[Math.max(0, row[node] - firstRow)] ??= []);
      if (boxes.at(-1)?.node !== node || from - boxes.at(-1).to >= pixel) boxes.push({ node, from, first, time: 0 });
      Object.assign(boxes.at(-1), { to, end }).time += this.heaviest.time[node];
    }
    // The states of a block have no order either, so they share all of its width.
    if (!band.length || !this.splitsBlock(first, pixel)) band.push({ from, states: [] });
    const part = Object.assign(band.at(-1), { to, isMatch: band.at(-1).isMatch || matched?.[leaf] });
    states.forEach((time, state) => (part.states[state] = (part.states[state] ?? 0) + time));
  }

  // Whether a piece starts within a block that is wide enough for that to show.
  splitsBlock(piece, pixel) {
    const { first, from, to } = this.tracks.blockOf(piece);
    return first < piece && to - from > 2 * COLUMN_WIDTH * pixel;
  }
}
