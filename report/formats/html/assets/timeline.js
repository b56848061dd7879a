// The timeline, with a lane for each thread and counter. The user chooses threads here, and drags
// to select a range of time.
import { byId, linkButton, make, prepareCanvas, showLegend, showTooltip, themeColour } from "./dom.js";
import { showBounds, toSeconds } from "./range.js";
import { change } from "./state.js";
import { formatCount, formatDuration, formatShare } from "./units.js";
import { sumSeries } from "./weigh.js";

const LANE_HEIGHT = 16;
const DRAG_MIN = 3;

export class Timeline {
  constructor(about, series) {
    Object.assign(this, { about, series, time: about.time, drawers: new Map(), visible: new Set() });
    this.watcher = new IntersectionObserver((seen) => this.notice(seen), { root: byId("tracks") });
    this.lanes = about.threads.map((thread, index) => this.makeLane(thread, index));
    this.counters = about.counters.map((counter) => this.makeCounter(counter));
    byId("timeline").hidden = !this.time && about.threads.length < 2;
    byId("axis-row").hidden = !this.time;
    byId("thread-filter").oninput = (event) => this.filterThreads(event.target.value);
    if (!this.time) return;
    const used = (state, index) => this.lanes.some((_, lane) => this.sum(lane, index).whole);
    showLegend(byId("state-legend"), this.time.states.filter(used));
    byId("tracks").onpointerdown = (event) => this.drag(event);
    new ResizeObserver(() => this.redraw()).observe(byId("axis"));
  }

  seriesOf(lane, state) {
    return 1 + lane * this.time.states.length + state;
  }

  sum(lane, state, range = [0, 0]) {
    return sumSeries(this.series, this.seriesOf(lane, state), range);
  }

  makeTrack(draw, describe) {
    const canvas = make("canvas");
    canvas.onpointermove = (event) => showTooltip(event, describe(this.bucketAt(event, Math.floor)));
    canvas.onpointerleave = () => showTooltip();
    this.drawers.set(canvas, draw);
    this.watcher.observe(canvas);
    return make("div", { className: "track" }, canvas);
  }

  makeLane(thread, index) {
    const name = thread.tid ? `${thread.comm} ${thread.tid}` : thread.comm;
    const box = make("input", { type: "checkbox", ariaLabel: `Include ${name}` });
    box.onchange = () => this.chooseThreads((lane) => lane.box.checked);
    const only = linkButton(thread.comm, () => this.chooseThreads((lane) => lane.box === box));
    only.title = `Only ${name}`;
    const label = make("span", {}, box, only, make("span", { className: "quiet" }, thread.tid || ""));
    const row = make("div", { className: "lane" }, label);
    const describe = (bucket) => [name, ...this.describeStates(index, bucket)];
    if (this.time) row.append(this.makeTrack((context, width) => this.drawLane(context, width, index), describe));
    byId("lanes").append(row);
    return { name, index, box, row };
  }

  makeCounter(counter) {
    const total = make("span", { className: "quiet" });
    const label = make("span", {}, make("span", { className: "clip", title: counter.name }, counter.name), total);
    const describe = (bucket) => {
      const value = counter.values[bucket];
      return [counter.name, value === null ? "not counted" : `${formatCount((value * 1e9) / this.time.step)} a second`];
    };
    const track = this.makeTrack((context, width) => this.drawCounter(context, width, counter.values), describe);
    byId("counters").append(make("div", { className: "lane" }, label, track));
    return { values: counter.values, total };
  }

  describeStates(lane, bucket) {
    const when = `at ${formatDuration(this.time.start + bucket * this.time.step)}`;
    const states = this.time.states.flatMap((state, index) => {
      const { inside } = this.sum(lane, index, [bucket, bucket + 1]);
      if (!inside) return [];
      return this.time.hasSwitches ? `${formatShare(inside, this.time.step)} ${state.label}` : `${inside} samples`;
    });
    return [when, ...states];
  }

  // There may be thousands of lanes, so only the visible ones have their canvases drawn.
  notice(changes) {
    for (const { target, isIntersecting } of changes) {
      this.visible[isIntersecting ? "add" : "delete"](target);
      if (isIntersecting) this.drawTrack(target);
      else target.width = 1;
    }
  }

  drawTrack(canvas) {
    const width = canvas.clientWidth;
    this.drawers.get(canvas)(prepareCanvas(canvas, width, LANE_HEIGHT), width);
  }

  redraw() {
    if (!this.time) return;
    this.visible.forEach((canvas) => this.drawTrack(canvas));
    this.drawAxis();
  }

  // Calls draw(x, width, from, to) for slices of whole pixels and whole buckets.
  slice(width, draw) {
    const { buckets } = this.time;
    const count = Math.min(buckets, Math.floor(width));
    const pixel = (index) => Math.round((index * width) / count);
    const bucket = (index) => Math.floor((index * buckets) / count);
    for (let i = 0; i < count; i++) draw(pixel(i), pixel(i + 1) - pixel(i), bucket(i), bucket(i + 1));
  }

  bucketsOf(series) {
    const { ends, first, span, amount } = this.series;
    const values = new Float64Array(this.time.buckets);
    for (let cell = ends[series - 1]; cell < ends[series]; cell++)
      for (let i = 0; i < span[cell]; i++) values[first[cell] + i] += amount[cell];
    return values;
  }

  drawLane(context, width, lane) {
    const { states, step, hasSwitches } = this.time;
    const values = states.map((_, state) => this.bucketsOf(this.seriesOf(lane, state)));
    const full = hasSwitches ? step : Math.max(1, ...values[0]);
    this.slice(width, (x, sliceWidth, from, to) => {
      let y = LANE_HEIGHT;
      states.forEach(({ fill }, state) => {
        const height = (LANE_HEIGHT * sumOf(values[state].subarray(from, to))) / (full * (to - from));
        context.fillStyle = fill;
        context.fillRect(x, (y -= height), sliceWidth, height);
      });
    });
  }

  drawCounter(context, width, values) {
    const highest = Math.max(...values);
    context.fillStyle = themeColour("accent");
    this.slice(width, (x, sliceWidth, from, to) => {
      const height = (LANE_HEIGHT * sumOf(values.slice(from, to))) / (highest * (to - from));
      context.fillRect(x, LANE_HEIGHT - height, sliceWidth, height);
    });
  }

  drawAxis() {
    const { start, step, buckets } = this.time;
    const length = step * buckets;
    const least = (length * 90) / Math.max(90, byId("axis").clientWidth);
    const decade = 10 ** Math.floor(Math.log10(least));
    const gap = [1, 2, 5, 10].map((factor) => factor * decade).find((size) => size >= least);
    const ticks = [];
    for (let at = Math.ceil(start / gap) * gap; at < start + length; at += gap) {
      ticks.push(make("span", {}, at ? `${at / (gap < 1e8 ? 1e6 : 1e9)} ${gap < 1e8 ? "ms" : "s"}` : "0"));
      ticks.at(-1).style.left = `${(100 * (at - start)) / length}%`;
    }
    byId("axis").replaceChildren(...ticks);
  }

  bucketAt({ clientX }, round) {
    const { left, width } = byId("axis").getBoundingClientRect();
    return Math.max(0, Math.min(this.time.buckets, round(((clientX - left) / width) * this.time.buckets)));
  }

  drag(start) {
    if (start.button || !start.target.closest(".track, #axis")) return;
    const tracks = byId("tracks");
    const rangeTo = (event) => {
      if (Math.abs(event.clientX - start.clientX) < DRAG_MIN) return null;
      return [start, event].map((end) => this.bucketAt(end, Math.round)).sort((a, b) => a - b);
    };
    tracks.setPointerCapture(start.pointerId);
    tracks.onpointermove = (event) => {
      this.shade(rangeTo(event));
      showBounds(this.time, rangeTo(event));
    };
    tracks.onpointerup = (event) => change({ range: rangeTo(event) && toSeconds(this.time, rangeTo(event)) });
    tracks.onpointercancel = () => change({});
    tracks.onlostpointercapture = () => (tracks.onpointermove = tracks.onpointerup = null);
  }

  shade(range) {
    const { buckets } = this.time;
    const [from, to] = range ?? [0, buckets];
    const tracks = byId("tracks");
    tracks.classList.toggle("ranged", Boolean(range));
    tracks.style.setProperty("--before", `${(100 * from) / buckets}%`);
    tracks.style.setProperty("--after", `${(100 * (buckets - to)) / buckets}%`);
  }

  chooseThreads(wanted, gesture) {
    const chosen = this.lanes.filter(wanted).map((lane) => lane.index);
    change({ threads: chosen.length === this.lanes.length ? null : chosen }, gesture);
  }

  filterThreads(text) {
    const matches = (lane) => lane.name.toLowerCase().includes(text.toLowerCase());
    for (const lane of this.lanes) lane.row.hidden = !matches(lane);
    this.chooseThreads(matches, "filter threads");
  }

  show({ state, range, hasThread }) {
    if (!state.threads && document.activeElement !== byId("thread-filter")) byId("thread-filter").value = "";
    for (const { index, box, row } of this.lanes) {
      box.checked = hasThread(index);
      row.classList.toggle("off", !box.checked);
      if (box.checked) row.hidden = false;
    }
    if (!this.time) return;
    this.shade(range);
    for (const { values, total } of this.counters) {
      const counted = values.slice(...(range ?? [])).filter((value) => value !== null);
      total.textContent = counted.length ? formatCount(sumOf(counted)) : "–";
    }
  }
}

function sumOf(values) {
  return values.reduce((sum, value) => sum + value, 0);
}
