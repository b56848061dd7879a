// The timeline: an axis, a track for each counter, and the lanes of threads. The user drags on it to
// choose a range of time.
import { fractionAt, showTicks, sliceBuckets, sumOf } from "./axis.js";
import { loadSeries } from "./data.js";
import { byId, make, prepareCanvas, showLegend, showTooltip, themeColour } from "./dom.js";
import { Lanes, TRACK_HEIGHT } from "./lanes.js";
import { Marks, showStall } from "./marks.js";
import { showBounds, toSeconds } from "./range.js";
import { change } from "./state.js";
import { formatCount } from "./units.js";

export const DRAG_MIN = 3;

export class Timeline {
  static async load(about) {
    const [series, pathSeries] = await Promise.all([about.time && loadSeries("lanes"), about.path && loadSeries("path")]);
    return new Timeline(about, series, new Marks(about, pathSeries));
  }

  constructor(about, series, marks) {
    Object.assign(this, { about, time: about.time, lanes: new Lanes(about, series, marks) });
    this.counters = about.counters.map((counter) => this.makeCounter(counter));
    byId("timeline").hidden = !this.time && about.threads.length < 2;
    byId("axis-row").hidden = !this.time;
    if (!this.time) return;
    showLegend(byId("state-legend"), this.lanes.usedStates);
    byId("state-legend").append(...marks.makeLegend());
    byId("tracks").onpointerdown = (event) => this.drag(event);
    new ResizeObserver(() => this.drawScales()).observe(byId("axis"));
  }

  makeCounter({ name, values }) {
    const [total, canvas] = [make("span", { className: "quiet" }), make("canvas")];
    const label = make("span", {}, make("span", { className: "clip", title: name }, name), total);
    canvas.onpointermove = (event) => {
      const value = values[Math.min(values.length - 1, this.bucketAt(event, Math.floor))];
      showTooltip(event, [name, value === null ? "not counted" : `${formatCount((value * 1e9) / this.time.step)} a second`]);
    };
    canvas.onpointerleave = () => showTooltip();
    byId("counters").append(make("div", { className: "lane" }, label, make("div", { className: "track" }, canvas)));
    return { values, total, canvas };
  }

  drawCounter({ canvas, values }) {
    const [width, highest] = [canvas.clientWidth, Math.max(...values)];
    const context = prepareCanvas(canvas, width, TRACK_HEIGHT);
    context.fillStyle = themeColour("accent");
    sliceBuckets(this.time, width, (x, sliceWidth, from, to) => {
      const height = (TRACK_HEIGHT * sumOf(values.slice(from, to))) / (highest * (to - from));
      context.fillRect(x, TRACK_HEIGHT - height, sliceWidth, height);
    });
  }

  drawScales() {
    const { start, step, buckets } = this.time;
    showTicks(byId("axis"), start, start + step * buckets);
    for (const counter of this.counters) this.drawCounter(counter);
  }

  redraw() {
    if (!this.time) return;
    this.drawScales();
    this.lanes.redraw();
  }

  bucketAt(event, round) {
    return round(fractionAt(byId("axis"), event) * this.time.buckets);
  }

  // A click shows the stall under it, or else clears the range.
  drag(start) {
    if (start.button || !start.target.closest(".track, #axis")) return;
    const tracks = byId("tracks");
    const stall = this.lanes.stallAt(start);
    const rangeTo = (event) => {
      if (Math.abs(event.clientX - start.clientX) < DRAG_MIN) return null;
      return [start, event].map((end) => this.bucketAt(end, Math.round)).sort((a, b) => a - b);
    };
    tracks.setPointerCapture(start.pointerId);
    tracks.onpointermove = (event) => {
      this.shade(rangeTo(event));
      showBounds(this.time, rangeTo(event));
    };
    tracks.onpointerup = (event) => {
      if (stall && !rangeTo(event)) showStall(this.about, stall);
      else change({ range: rangeTo(event) && toSeconds(this.time, rangeTo(event)) });
    };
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

  show(scene) {
    this.lanes.show(scene);
    if (!this.time) return;
    this.shade(scene.range);
    for (const { values, total } of this.counters) {
      const counted = values.slice(...(scene.range ?? [])).filter((value) => value !== null);
      total.textContent = counted.length ? formatCount(sumOf(counted)) : "–";
    }
  }
}
