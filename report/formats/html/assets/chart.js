// The flame chart: a track for each chosen thread, with time from left to right. The canvas is only
// as tall as the window onto it, and only the tracks in that window are laid out.
import { fractionAt, showTicks } from "./axis.js";
import { ChartLayout } from "./chart_boxes.js";
import { CHART_HEADING, CHART_ROW, describePointed, describeSums, TrackPainter } from "./chart_paint.js";
import { ChartWindow } from "./chart_window.js";
import { timeFlag } from "./command.js";
import { byId, make, prepareCanvas, showTooltip } from "./dom.js";
import { frameOf, openMenu } from "./menu.js";
import { remember } from "./state.js";
import { loadTracks, Tracks } from "./tracks.js";
import { formatDuration } from "./units.js";

// Where there are several tracks, each shows only some rows until its heading is clicked.
const USUAL_CHART_ROWS = 10;
const NARROW_TRACK_ROWS = 2;
const NARROW_TRACK_WIDTH = 30;

export class Chart {
  constructor() {
    Object.assign(this, { element: byId("chart"), canvas: byId("chart-canvas"), scroller: byId("chart-scroll") });
    Object.assign(this, { opened: new Set(), placed: [], pointed: null, window: new ChartWindow(() => this.moved()) });
    this.scroller.onscroll = () => this.draw();
    new ResizeObserver(() => this.scene && !this.element.hidden && this.layOut()).observe(this.scroller);
    this.canvas.onpointermove = (event) => this.window.isDragged || this.point(this.findAt(event), event);
    this.canvas.onpointerleave = (event) => this.point(null, event);
    this.canvas.onpointerdown = (event) => this.window.drag(event, (end) => this.choose(this.findAt(end)));
    this.canvas.addEventListener("wheel", (event) => this.window.turnWheel(event), { passive: false });
    this.canvas.oncontextmenu = (event) => {
      if (!this.frame) return;
      event.preventDefault();
      showTooltip();
      openMenu(this.scene, this.frame, this.pointed.byKey ? this.menuPlace : event);
    };
    this.canvas.onkeydown = (event) => this.press(event);
    byId("chart-in").onclick = () => this.window.zoom(0.5);
    byId("chart-out").onclick = () => this.window.zoom(2);
  }

  focus() {
    this.canvas.focus();
  }

  get frame() {
    const node = this.pointed?.box?.node;
    return node ? frameOf(this.scene, this.tracks.label[node]) : null;
  }

  get menuPlace() {
    const { left, top, width } = this.canvas.getBoundingClientRect();
    const [from, to] = this.window.times;
    const clientY = top + this.topOf(this.pointed) + CHART_ROW - this.scroller.scrollTop;
    return { clientX: left + (width * (this.pointed.box.from - from)) / (to - from), clientY };
  }

  async show(scene) {
    const { about, tree, matches } = scene;
    this.wanted = scene;
    const pieces = await remember("pieces", [], () => loadTracks(about));
    if (this.wanted !== scene) return;
    const tracks = remember("tracks", [tree], () => new Tracks(scene, pieces));
    const isMatch = (node) => matches[tracks.label[node]];
    Object.assign(this, { scene, tracks, layout: remember("chart layout", [tracks], () => new ChartLayout(tracks)) });
    this.matched = remember("matched stacks", [tracks, matches], () => (matches ? tracks.markStacks(isMatch) : null));
    this.window.follow(scene);
    this.layOut();
  }

  moved() {
    showTooltip();
    this.request ??= requestAnimationFrame(() => {
      this.request = null;
      this.layOut();
    });
  }

  // A track that has most of the samples gets most of the height.
  usualRows(track, allSamples) {
    const [from, to] = this.window.times;
    const { clientWidth, clientHeight } = this.scroller;
    const isNarrow = (clientWidth * (track.to - track.from)) / (to - from) < NARROW_TRACK_WIDTH;
    const share = Math.floor(((clientHeight - 4 * CHART_HEADING) * track.samples) / Math.max(1, allSamples) / CHART_ROW);
    return Math.min(track.rows, isNarrow ? NARROW_TRACK_ROWS : Math.max(USUAL_CHART_ROWS, share));
  }

  // Gives each track that has something in the window a place, and keeps the one in view where it is.
  layOut() {
    const [from, to] = this.window.times;
    const { scrollTop, clientHeight } = this.scroller;
    const anchor = this.placed.find(({ track, y, height }) => (this.pointed ? track === this.pointed.track : y + height > scrollTop));
    const shown = this.tracks.lanes.filter((track) => this.scene.hasThread(track.lane) && track.from < to && track.to >= from);
    const samples = shown.reduce((sum, track) => sum + track.samples, 0);
    let y = 0;
    this.placed = shown.map((track) => {
      const rowCount = shown.length === 1 || this.opened.has(track.lane) ? track.rows : this.usualRows(track, samples);
      const height = CHART_HEADING + rowCount * CHART_ROW;
      return { track, rowCount, height, y: (y += height) - height };
    });
    byId("chart-extent").style.height = `${Math.max(y, clientHeight)}px`;
    const kept = this.placed.find(({ track }) => track === anchor?.track);
    this.scroller.scrollTop = kept ? scrollTop + kept.y - anchor.y : 0;
    byId("chart-axis").style.width = `${this.scroller.clientWidth}px`;
    showTicks(byId("chart-axis"), from, to);
    const dropping = this.tracks.lanesThatDrop.filter((track) => this.scene.hasThread(track.lane));
    this.showSums([...new Set([...shown, ...dropping])]);
    this.pointAgain();
    this.draw();
  }

  showSums(summed) {
    const { tracks, matched } = this;
    const sum = (isWanted) => summed.reduce((sums, track) => tracks.sum(track, this.window.times, isWanted, sums), undefined) ?? {};
    const show = (id, start, sums) => {
      byId(id).textContent = `${start}: ${sums.time ? describeSums(tracks.about, sums) : "nothing"}`;
      byId(id).dataset.sums = JSON.stringify(sums);
    };
    const inView = sum();
    const hasFolded = inView.hasFolded || inView.dropsFolded;
    show("chart-sums", inView.dropsFolded ? "In view, but for brief calls" : "In view", inView);
    byId("chart-matched").hidden = !matched;
    if (matched) show("chart-matched", hasFolded ? "Matches, but for brief calls" : "Matches", sum((piece) => matched[tracks.leaf[piece]]));
    this.showGrain(summed, hasFolded);
  }

  showGrain(summed, hasFolded) {
    const grain = summed.reduce((most, track) => Math.max(most, track.grain), 0);
    const flag = timeFlag(this.scene.about, this.window.times.map((at) => at / 1e9));
    const loss = `the order of calls within ${formatDuration(grain)} is not kept${hasFolded ? ", and the briefest have no names" : ""}`;
    const advice = this.window.range && this.scene.about.written.hasOneOrigin ? ["write a page with ", make("code", {}, flag)] : ["write a page for a part with --time"];
    byId("chart-grain").hidden = !grain;
    byId("chart-grain").replaceChildren(`To keep the page small, ${loss}. For more detail, `, ...advice, ".");
  }

  boxesOf(placed) {
    const { track, rowCount } = placed;
    if (placed.rows) return placed;
    placed.firstRow = rowCount < track.rows ? Math.min(track.rows - rowCount, this.layout.countCommonRows(track)) : 0;
    const options = { matched: this.matched, firstRow: placed.firstRow };
    return Object.assign(placed, this.layout.layOut(track, this.window.times, this.scroller.clientWidth, options));
  }

  draw() {
    const { scrollTop, clientWidth, clientHeight } = this.scroller;
    if (!this.scene || !clientWidth) return;
    this.canvas.style.height = `${clientHeight}px`;
    const context = prepareCanvas(this.canvas, clientWidth, clientHeight);
    const pen = new TrackPainter(context, this.scene, this.tracks, this.window.times, clientWidth);
    for (const placed of this.placed)
      if (placed.y < scrollTop + clientHeight && placed.y + placed.height > scrollTop)
        pen.draw(this.boxesOf(placed), placed.y - scrollTop, clientHeight, this.pointed);
  }

  // What can be pointed at is a `track`, and either a `box` in a `row` or the heading, which is row -1.
  findAt(event) {
    const [from, to] = this.window.times;
    const [time, y] = [from + (to - from) * fractionAt(this.canvas, event), event.offsetY + this.scroller.scrollTop];
    const placed = this.placed.find((candidate) => y < candidate.y + candidate.height);
    if (!placed || y < placed.y + CHART_HEADING) return placed ? { track: placed.track, row: -1 } : null;
    const row = Math.floor((y - placed.y - CHART_HEADING) / CHART_ROW);
    const box = this.boxesOf(placed).rows[row]?.find((candidate) => candidate.from <= time && time < candidate.to);
    return box ? { track: placed.track, row, box } : null;
  }

  // The box of a row that shares the most time with `near`.
  findNear(placed, row, near) {
    if (row < 0) return { track: placed.track, row };
    const shared = (box) => Math.min(box.to, near.to) - Math.max(box.from, near.from);
    const boxes = (row < placed.rowCount && this.boxesOf(placed).rows[row]) || [];
    const box = boxes.reduce((best, other) => (shared(other) > shared(best) ? other : best), boxes[0]);
    return box && shared(box) > 0 ? { track: placed.track, row, box } : null;
  }

  placeOf({ track }) {
    return this.placed.findIndex((placed) => placed.track === track);
  }

  // A new layout has new boxes. The keyboard keeps its place among them.
  pointAgain() {
    const { pointed } = this;
    const placed = pointed && this.placed[this.placeOf(pointed)];
    const isKept = placed && pointed.byKey && (this.findNear(placed, pointed.row, pointed.box) ?? this.findNear(placed, -1));
    this.pointed = isKept ? { ...isKept, byKey: true } : placed ? { track: placed.track, box: {} } : null;
    this.showReadout(isKept);
  }

  showReadout(pointed, pointer) {
    const lines = pointed && describePointed(this.scene.about, this.tracks, this.window.times, pointed);
    showTooltip(pointer, pointer && lines);
    byId("status").textContent = lines ? `${lines[0]}: ${lines.slice(1, 3).join("; ")}` : "";
  }

  point(pointed, pointer) {
    if (!this.scene) return;
    this.showReadout(pointed, pointer);
    const isSame = pointed?.track === this.pointed?.track && pointed?.box === this.pointed?.box;
    this.pointed = pointed && { ...pointed, byKey: !pointer };
    if (!isSame) this.draw();
  }

  // A box is zoomed into, and a heading shows or hides its track's other rows.
  choose(pointed) {
    if (!pointed) return;
    const { track, box } = pointed;
    if (box?.isAdrift) return this.window.goTo(this.tracks.blockOf(box.first).from, this.tracks.blockOf(box.end - 1).to);
    if (box) return this.window.goTo(box.from, box.to);
    if (!this.opened.delete(track.lane)) this.opened.add(track.lane);
    this.layOut();
  }

  neighbour(pointed, key) {
    const [from, to] = this.window.times;
    const { row, box = { from, to } } = pointed;
    const place = this.placeOf(pointed);
    const heading = (index) => this.placed[index] && this.findNear(this.placed[index], -1);
    if (key === "PageUp" || key === "PageDown") return heading(place + (key === "PageDown" ? 1 : row < 0 ? -1 : 0));
    if (key === "ArrowUp") return row < 0 ? heading(place - 1) : this.findNear(this.placed[place], row - 1, box);
    if (key === "ArrowDown") return this.findNear(this.placed[place], row + 1, box) ?? heading(place + 1);
    const boxes = this.boxesOf(this.placed[place]).rows[row] ?? [];
    const next = boxes[boxes.indexOf(box) + (key === "ArrowLeft" ? -1 : 1)];
    return next && { ...pointed, box: next };
  }

  press(event) {
    if (event.altKey || event.metaKey || event.ctrlKey || !this.placed.length) return;
    const pointed = this.pointed?.row === undefined ? null : this.pointed;
    const [from, to] = this.window.times;
    const middle = pointed?.box ? ((pointed.box.from + pointed.box.to) / 2 - from) / (to - from) : 0.5;
    const inView = this.placed.find(({ y, height }) => y + height > this.scroller.scrollTop);
    if (event.key === "Enter") this.choose(pointed);
    else if (/^(Arrow|Page)/.test(event.key)) this.reveal(pointed ? (this.neighbour(pointed, event.key) ?? pointed) : this.findNear(inView, -1));
    else if (!this.window.press(event, middle)) return;
    event.preventDefault();
  }

  topOf(pointed) {
    return this.placed[this.placeOf(pointed)].y + (pointed.row < 0 ? 0 : CHART_HEADING + pointed.row * CHART_ROW);
  }

  reveal(pointed) {
    const { scrollTop, clientHeight } = this.scroller;
    const top = this.topOf(pointed);
    this.scroller.scrollTop = Math.min(top, Math.max(scrollTop, top + CHART_HEADING - clientHeight));
    this.point(pointed);
  }
}
