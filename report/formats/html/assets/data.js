// Unpacks what report/formats/html/ embedded; report/formats/html/viewer.h describes the parts.
import { byId } from "./dom.js";

export class DamageError extends Error {}

// Each part has a checksum, which the stream verifies.
async function inflate(name) {
  try {
    const text = atob(byId(`data-${name}`).textContent);
    const packed = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
    const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
    const [reader, chunks] = [stream.getReader(), []];
    for (let read; !(read = await reader.read()).done; ) chunks.push(read.value);
    return new Uint8Array(await new Blob(chunks).arrayBuffer());
  } catch (cause) {
    // A RangeError is a lack of memory.
    throw cause instanceof RangeError ? cause : new DamageError(`its part "${name}" cannot be read`, { cause });
  }
}

// Gives a function that reads the part's next column: a count, then that many varints.
export async function openColumns(name) {
  const bytes = await inflate(name);
  let at = 0;
  function next() {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = bytes[at++] ?? 0;
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }
  return (Type) => {
    const column = new Type(next());
    for (let i = 0; i < column.length; i++) column[i] = next();
    return column;
  };
}

export async function loadJson(name) {
  return JSON.parse(new TextDecoder().decode(await inflate(name)));
}

export async function loadAbout() {
  const about = await loadJson("about");
  const [column, role] = [await openColumns("labels"), await openColumns("roles")];
  // One more label is the marker that reshape.js puts in place of a stack with no frame left.
  // The flame chart's markers follow that.
  const markers = [about.hiddenMarker, ...(about.chart?.markers ?? [])];
  const andLast = (read, ofMarker = () => 0) => Uint32Array.from([...read(Uint32Array), ...markers.map(ofMarker)]);
  const labels = {
    name: andLast(column, ({ name }) => about.names.push(name) - 1),
    kind: andLast(column, ({ kind }) => kind),
    module: andLast(column),
    isCode: andLast(role),
    function: andLast(role),
  };
  return { ...about, labels, hiddenLabel: labels.name.length - markers.length, qualifiedNames: new Map(about.qualifiedNames) };
}

// Series s has the cells from ends[s - 1] to ends[s]. Series 0 is empty, and stands for none.
export async function loadSeries(name) {
  const column = await openColumns(name);
  const [ends, first, span] = [column(Uint32Array), column(Uint32Array), column(Uint32Array)];
  for (let series = 1; series < ends.length; series++) {
    ends[series] += ends[series - 1];
    for (let cell = ends[series - 1] + 1; cell < ends[series]; cell++) first[cell] += first[cell - 1];
  }
  return { ends, first, span, amount: column(Float64Array) };
}

export function linkTree(parent, label) {
  const firstChild = new Uint32Array(parent.length);
  const nextSibling = new Uint32Array(parent.length);
  for (let node = parent.length - 1; node > 0; node--) {
    nextSibling[node] = firstChild[parent[node]];
    firstChild[parent[node]] = node;
  }
  return { size: parent.length, parent, label, firstChild, nextSibling };
}

export async function loadView(index) {
  const column = await openColumns(`view-${index}`);
  const ids = () => column(Uint32Array);
  const amounts = () => column(Float64Array);
  const tree = linkTree(ids().map((distance, node) => node - distance), ids());
  const rows = { node: ids(), thread: ids(), series: ids(), runTime: ids(), amount: amounts() };
  const runTimes = { node: ids(), thread: ids(), running: ids(), sampled: ids(), amount: amounts() };
  const base = { amount: amounts(), variance: amounts() };
  rows.pooled = column(Uint8Array);
  const pools = { thread: ids(), countSeries: ids(), periodSeries: ids(), count: amounts(), period: amounts() };
  for (let row = 1; row < rows.node.length; row++) rows.node[row] += rows.node[row - 1];
  return { tree, rows, runTimes, base, pools };
}
