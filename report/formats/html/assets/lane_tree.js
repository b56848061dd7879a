// The rows of the timeline, as a tree of processes and their threads. A lane is a thread's index in
// about.threads. A closed row stands for all the lanes below it.
import { formatCount } from "./units.js";

// Among more siblings than this, processes of one name are put under a row of their own.
const SIBLINGS_MAX = 24;
const LIKE_SIBLINGS_MIN = 3;
// Rows start open, the busiest first, for as long as they make no more rows than this.
const OPEN_ROWS_MAX = 9;

class LaneRow {
  constructor(name, id, more) {
    Object.assign(this, { name, id, parent: null, children: [], isOpen: false, running: 0 }, more);
  }

  adopt(children) {
    this.children = children;
    for (const child of children) child.parent = this;
  }

  // A chain of forks may be too deep for recursion.
  *descend(enters = () => true) {
    for (const pending = [this]; pending.length; ) {
      const row = pending.pop();
      yield row;
      if (enters(row)) for (let i = row.children.length; i--; ) pending.push(row.children[i]);
    }
  }

  get allLanes() {
    return (this.found ??= [...this.descend()].flatMap(({ lane }) => lane ?? []));
  }

  // An open process shows its own threads, since its children have rows.
  get lanes() {
    return this.isOpen ? (this.ownLanes ?? this.allLanes) : this.allLanes;
  }
}

function groupLikeSiblings(rows) {
  if (rows.length <= SIBLINGS_MAX) return rows;
  const byName = new Map();
  for (const row of rows) {
    if (!byName.has(row.process.comm)) byName.set(row.process.comm, []);
    byName.get(row.process.comm).push(row);
  }
  return [...byName].flatMap(([comm, like]) => {
    if (like.length < LIKE_SIBLINGS_MIN) return like;
    const group = new LaneRow(`${comm} × ${formatCount(like.length)}`, "");
    group.adopt(like);
    return group;
  });
}

// A process with one thread has one row for both.
function makeProcessRow(process, threadRows) {
  const ownLanes = threadRows.map(({ lane }) => lane);
  if (threadRows.length === 1) return Object.assign(threadRows[0], { name: process.command, process, ownLanes });
  const row = new LaneRow(process.command, process.pid, { process, ownLanes });
  row.adopt(threadRows);
  return row;
}

function openBusiest(root) {
  let count = root.children.length;
  for (const closed = [...root.children]; closed.length; ) {
    const [row] = closed.splice(closed.reduce((best, other, i) => (other.running > closed[best].running ? i : best), 0), 1);
    const isOnlyChoice = count <= OPEN_ROWS_MAX / 3 && row.process;
    if (!row.children.length || (count + row.children.length > OPEN_ROWS_MAX && !isOnlyChoice)) continue;
    row.isOpen = true;
    count += row.children.length;
    if (count >= OPEN_ROWS_MAX) return;
    closed.push(...row.children);
  }
}

// Gives the tree's `root`, which is not shown, and the row of each lane.
export function makeLaneTree({ threads, processes = [] }) {
  const rowOfLane = threads.map(({ comm, tid }, lane) => new LaneRow(comm, tid || "", { lane }));
  const [threadRows, childRows] = [processes.map(() => []), processes.map(() => [])];
  const [loose, tops] = [[], []];
  threads.forEach(({ process }, lane) => (threadRows[process] ?? loose).push(rowOfLane[lane]));
  // A process comes after its parent, so going backwards finishes the children first.
  for (let index = processes.length; index--; ) {
    if (!threadRows[index].length && !childRows[index].length) continue;
    const row = makeProcessRow(processes[index], threadRows[index]);
    row.adopt([...row.children, ...groupLikeSiblings(childRows[index].reverse())]);
    (childRows[processes[index].parent] ?? tops).push(row);
  }
  const root = new LaneRow("", "", { isOpen: true, depth: -1 });
  root.adopt([...groupLikeSiblings(tops.reverse()), ...loose]);
  const rows = [...root.descend()].slice(1);
  for (const row of rows) row.depth = row.parent.depth + 1;
  for (const row of rows.reverse()) row.parent.running += row.running += row.process?.running ?? 0;
  if (root.children.length < OPEN_ROWS_MAX) openBusiest(root);
  return { root, rowOfLane };
}
