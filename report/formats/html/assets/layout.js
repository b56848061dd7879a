// Places the boxes of a flame graph in rows, in pixels.
import { formatCount } from "./units.js";
import { extent } from "./weigh.js";

const THINNEST = 0.5;
const REMAINDER_MIN = 2;
const MARK_WIDTH = 3;

// Stands for neighbours that are each too narrow to draw, which would otherwise leave a blank.
class Remainder {
  isRemainder = true;
  children = [];

  constructor(boxes) {
    const [{ parent, depth, weights }] = boxes;
    Object.assign(this, { parent, depth, name: `${formatCount(boxes.length)} frames too narrow to draw` });
    this.weights = weights.map((_, part) => boxes.reduce((sum, box) => sum + box.weights[part], 0));
    this.extent = extent(this.weights);
  }
}

// Adds the children of a placed box to `row`. A narrow one that leads to a match of the search gets
// a mark, which is wider than it is, and so lies over its neighbours.
function placeChildren({ box: parent, x }, row, scale, found) {
  let narrow = [];
  let marks = [];
  const endNarrow = () => {
    const remainder = narrow.length && new Remainder(narrow);
    const width = remainder && remainder.extent * scale;
    if (width >= REMAINDER_MIN) row.push({ box: remainder, x: x - width, width });
    row.push(...marks);
    [narrow, marks] = [[], []];
  };
  for (const box of parent.children) {
    const width = box.extent * scale;
    const isMark = width < MARK_WIDTH && found && box.leadsTo(found);
    if (width >= THINNEST) {
      if (narrow.length) endNarrow();
      row.push({ box, x, width: isMark ? MARK_WIDTH : width, isMark });
    } else {
      narrow.push(box);
      if (isMark && !(marks.at(-1)?.x > x - MARK_WIDTH)) marks.push({ box, x, width: MARK_WIDTH, isMark });
    }
    x += width;
  }
  endNarrow();
}

// Gives the rows below `top`, each a list of { box, x, width, isMark } from left to right.
export function layOutRows(top, width, found) {
  const scale = width / top.extent;
  const rows = [];
  for (let row = [{ box: top, x: 0, width }]; row.length; ) {
    rows.push(row);
    const next = [];
    for (const placed of row) if (placed.box.extent * scale >= THINNEST) placeChildren(placed, next, scale, found);
    for (const placed of row) if (placed.isMark) placed.x = Math.min(placed.x, width - MARK_WIDTH);
    row = next;
  }
  return rows;
}
