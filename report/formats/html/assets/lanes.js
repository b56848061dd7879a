// The timeline's lanes, where the user chooses threads. There may be many thousands of rows, so only
// those near the window onto them have elements.
import { bucketsOf, formatMoment, fractionAt, sliceBuckets, sumOf } from "./axis.js";
import { byId, linkButton, make, prepareCanvas, showTooltip } from "./dom.js";
import { makeLaneTree } from "./lane_tree.js";
import { describeStall } from "./marks.js";
import { change } from "./state.js";
import { formatCount, formatDuration, formatShare } from "./units.js";

export const TRACK_HEIGHT = 16;
const LANE_PITCH = 20;
const SPARE_ROWS = 16;
const INDENTS_MAX = 8;

function describeProcess({ line, command, start, wall, running }) {
  const times = [wall !== null && `lived ${formatDuration(wall)}`, running !== null && `ran ${formatDuration(running)}`];
  return [line ?? command, [`Process from ${formatMoment(start, 1e5)}`, ...times.filter(Boolean)].join(", ")];
}

export class Lanes {
  constructor(about, series, marks) {
    Object.assign(this, { about, series, marks, time: about.time, built: new Map() }, makeLaneTree(about));
    this.isTree = this.root.children.some((row) => row.children.length);
    byId("timeline").classList.toggle("tree", this.isTree);
    byId("thread-filter").oninput = () => this.chooseThreads((lane) => this.passesFilter(lane), "filter threads");
    addEventListener("popstate", () => (byId("thread-filter").value = ""));
    byId("tracks").addEventListener("scroll", () => this.build());
    new ResizeObserver(() => this.rows && this.redraw()).observe(byId("tracks"));
  }

  seriesOf(lane, state) {
    return 1 + lane * this.time.states.length + state;
  }

  get usedStates() {
    const { ends } = this.series;
    const isUsed = (series) => ends[series] > ends[series - 1];
    return this.time.states.filter((_, state) => this.about.threads.some((_, lane) => isUsed(this.seriesOf(lane, state))));
  }

  passesFilter(lane) {
    const { comm, tid, process } = this.about.threads[lane];
    const words = `${comm} ${tid || ""} ${this.about.processes?.[process]?.line ?? ""}`;
    return words.toLowerCase().includes(byId("thread-filter").value.toLowerCase());
  }

  chooseThreads(wanted, gesture) {
    const chosen = [...this.about.threads.keys()].filter(wanted);
    change({ threads: chosen.length === this.about.threads.length ? null : chosen }, gesture);
  }

  // While there is a filter, the tree gives way to a list of the threads that pass it.
  lanesOf(row) {
    return this.isFiltered ? [row.lane] : row.lanes;
  }

  show({ state, hasThread }) {
    const filter = byId("thread-filter");
    if (!state.threads && document.activeElement !== filter) filter.value = "";
    const wasFiltered = this.isFiltered;
    Object.assign(this, { hasThread, isFiltered: Boolean(filter.value) });
    if (this.isFiltered !== wasFiltered) this.forget(() => true);
    if (this.isFiltered || wasFiltered || !this.rows) this.listRows();
    if (state.threads?.length === 1 && state.threads !== this.chosen) this.reveal(this.rowOfLane[state.threads[0]]);
    this.chosen = state.threads;
    this.build();
    for (const [row, parts] of this.built) this.showChoice(row, parts);
  }

  listRows() {
    this.rows = this.isFiltered
      ? this.rowOfLane.filter(({ lane }) => this.passesFilter(lane) || this.hasThread(lane))
      : [...this.root.descend((row) => row.isOpen)].slice(1);
    this.placeOfLane = [];
    this.rows.forEach((row, place) => this.lanesOf(row).forEach((lane) => (this.placeOfLane[lane] = place)));
    byId("lanes").style.height = `${this.rows.length * LANE_PITCH}px`;
  }

  // Opens the rows above a row, and scrolls to it.
  reveal(row) {
    if (!row) return;
    for (let above = row.parent; above && !this.isFiltered; above = above.parent) if (!above.isOpen) this.toggle(above);
    const [tracks, y] = [byId("tracks"), this.rows.indexOf(row) * LANE_PITCH];
    const below = byId("lanes").offsetTop + y + LANE_PITCH - tracks.clientHeight;
    tracks.scrollTop = Math.min(Math.max(tracks.scrollTop, below), byId("lanes").offsetTop + y - LANE_PITCH);
  }

  toggle(row) {
    row.isOpen = !row.isOpen;
    this.listRows();
    const parts = this.built.get(row);
    if (!parts) return;
    this.showChoice(row, parts);
    this.drawRow(row, parts);
  }

  forget(isUnwanted) {
    for (const [row, { element }] of this.built) {
      if (!isUnwanted(row)) continue;
      element.remove();
      this.built.delete(row);
    }
  }

  // Rows that stay are not moved, so that they keep the focus.
  build() {
    if (!this.rows) return;
    const [tracks, lanes] = [byId("tracks"), byId("lanes")];
    const top = Math.floor((tracks.scrollTop - lanes.offsetTop) / LANE_PITCH);
    const first = Math.max(0, Math.min(top, this.rows.length) - SPARE_ROWS);
    const wanted = this.rows.slice(first, top + Math.ceil(tracks.clientHeight / LANE_PITCH) + SPARE_ROWS);
    this.forget((row) => !wanted.includes(row));
    lanes.style.paddingTop = `${first * LANE_PITCH}px`;
    const added = wanted.filter((row) => !this.built.has(row));
    for (const row of added) this.built.set(row, this.makeRow(row));
    wanted.reduceRight((next, row) => {
      const { element } = this.built.get(row);
      return element.isConnected ? element : lanes.insertBefore(element, next);
    }, null);
    for (const row of added) this.drawRow(row, this.built.get(row));
    this.drawHandOffs(first, wanted.length);
  }

  makeOpener(row, name) {
    if (!this.isTree || this.isFiltered) return null;
    const opener = make(row.children.length ? "button" : "span", { className: "opener link" });
    opener.style.marginLeft = `${10 * Math.min(row.depth, INDENTS_MAX)}px`;
    if (!row.children.length) return opener;
    opener.ariaLabel = `Rows below ${name}`;
    opener.onclick = () => {
      this.toggle(row);
      this.build();
    };
    return opener;
  }

  makeRow(row) {
    const name = `${row.name} ${row.id}`.trim();
    const choose = (wanted) => {
      const own = new Set(this.lanesOf(row));
      this.chooseThreads((lane) => wanted(lane, own.has(lane)));
    };
    const box = make("input", { type: "checkbox", ariaLabel: `Include ${name}` });
    box.onchange = () => choose((lane, isOwn) => (isOwn ? box.checked : this.hasThread(lane)));
    const only = linkButton(row.name, () => choose((_, isOwn) => isOwn));
    // A narrow window has no room for the folders in a command.
    const pieces = row.process?.line ? row.name.split(/(\S+\/)(?=\S)/) : [row.name];
    only.replaceChildren(...pieces.map((text, i) => (i % 2 ? make("span", { className: "folder" }, text) : text)));
    only.title = `Only ${row.process?.line ?? name}`;
    const opener = this.makeOpener(row, name);
    const label = make("span", {}, box, opener ?? "", only, make("span", { className: "quiet" }, row.id));
    const parts = { element: make("div", { className: "lane" }, label), box, opener };
    if (this.time) {
      parts.canvas = make("canvas");
      parts.canvas.onpointermove = (event) => showTooltip(event, this.describe(row, parts, event));
      parts.canvas.onpointerleave = () => showTooltip();
      parts.element.append(make("div", { className: "track" }, parts.canvas));
    }
    this.showChoice(row, parts);
    return parts;
  }

  showChoice(row, { element, box, opener }) {
    const lanes = this.lanesOf(row);
    const count = lanes.filter(this.hasThread).length;
    box.checked = count > 0 && count === lanes.length;
    box.indeterminate = count > 0 && count < lanes.length;
    box.disabled = !lanes.length;
    element.classList.toggle("off", !count);
    if (opener && row.children.length) opener.ariaExpanded = row.isOpen;
  }

  stallAt(event) {
    const [row] = [...this.built].find(([, { canvas }]) => canvas === event.target) ?? [];
    const width = event.target.clientWidth;
    return row && this.marks.stallAt(this.lanesOf(row), fractionAt(event.target, event) * width, width);
  }

  describe(row, { values }, event) {
    const { start, step, buckets, states, hasSwitches } = this.time;
    const lanes = this.lanesOf(row);
    const bucket = Math.min(buckets - 1, Math.floor(fractionAt(event.target, event) * buckets));
    const amounts = states.flatMap(({ label }, state) => {
      const amount = values[state][bucket];
      if (!amount) return [];
      if (!hasSwitches) return `${formatCount(amount)} samples`;
      return `${lanes.length > 1 ? (amount / step).toFixed(2) : formatShare(amount, step)} ${label}`;
    });
    const who = lanes.length > 1 ? `, of ${formatCount(lanes.length)} threads` : "";
    const stall = this.stallAt(event);
    return [
      ...(row.process ? describeProcess(row.process) : [`${row.name} ${row.id}`.trim()]),
      `At ${formatMoment(start + bucket * step, step)}${who}: ${amounts.join(", ") || "nothing"}`,
      ...(stall ? [`${describeStall(stall)}. Click to see it.`] : []),
      ...this.marks.describePath(lanes),
    ];
  }

  // A row of several threads is full where most of them ran at once. Their waits fill what is left.
  // A thread that lived for less than a bucket fills one, or it could not be seen.
  drawRow(row, parts) {
    if (!this.time) return;
    const { states, step, hasSwitches } = this.time;
    const [lanes, width] = [this.lanesOf(row), byId("axis").clientWidth];
    const context = prepareCanvas(parts.canvas, width, TRACK_HEIGHT);
    parts.values = states.map((_, state) => bucketsOf(this.time, this.series, lanes.map((lane) => this.seriesOf(lane, state))));
    const life = sumOf(parts.values.map(sumOf));
    const full = Math.max(hasSwitches ? Math.min(step, life || step) : 1, ...parts.values[0]);
    sliceBuckets(this.time, width, (x, sliceWidth, from, to) => {
      let y = TRACK_HEIGHT;
      states.forEach(({ fill }, state) => {
        const height = (TRACK_HEIGHT * sumOf(parts.values[state].subarray(from, to))) / (full * (to - from));
        if (!height) return;
        context.fillStyle = fill;
        context.fillRect(x, (y -= height), sliceWidth, height);
      });
    });
    this.marks.drawOn(context, lanes, width, TRACK_HEIGHT);
  }

  drawHandOffs(first, count) {
    const canvas = byId("hand-offs");
    canvas.hidden = !this.about.path;
    if (canvas.hidden) return;
    const [width, height] = [byId("axis").clientWidth, count * LANE_PITCH];
    Object.assign(canvas.style, { top: `${byId("lanes").offsetTop + first * LANE_PITCH}px`, width: `${width}px` });
    this.marks.drawHandOffs(prepareCanvas(canvas, width, height), width, height, (lane) =>
      lane in this.placeOfLane ? (this.placeOfLane[lane] - first + 0.5) * LANE_PITCH : undefined,
    );
  }

  redraw() {
    for (const [row, parts] of this.built) this.drawRow(row, parts);
    this.build();
  }
}
