// The critical path and the stalls, which are drawn over the lanes.
import { bucketsOf, formatMoment, sliceBuckets, sumOf } from "./axis.js";
import { make, themeColour } from "./dom.js";
import { changePane, getState } from "./state.js";
import { formatCount, formatDuration, formatShare } from "./units.js";

// In pixels. Briefer stays are not joined up, or a busy lock would scribble over the lanes.
const JOINED_STAY_MIN = 4;
const STALL_WIDTH_MIN = 4;

export function describeStall({ start, duration, usual, where }) {
  const length = `Stall of ${formatDuration(duration)} from ${formatMoment(start, 1e3)}`;
  return `${length}${usual ? ` (usually ${formatDuration(usual)})` : ""}${where ? ` in ${where}` : ""}`;
}

export function showStall(about, { lane, start, duration }) {
  const range = [start - duration / 10, start + duration * 1.1].map((at) => Math.max(0, Math.round(at)) / 1e9);
  changePane(about.chart ? "chart" : getState().pane, { range, threads: about.threads.length > 1 ? [lane] : null });
}

function markKey(className) {
  return make("span", { className: `swatch ${className}` });
}

export class Marks {
  constructor(about, pathSeries) {
    Object.assign(this, { about, time: about.time, pathSeries, stalls: about.stalls ?? [], nextStall: 0 });
    if (pathSeries) this.holders = this.findHolders();
  }

  // For each bucket, the lane that has the most of the path in it, or -1.
  findHolders() {
    const { ends, first, span, amount } = this.pathSeries;
    const [holders, most] = [new Int32Array(this.time.buckets).fill(-1), new Float64Array(this.time.buckets)];
    for (let lane = 0; lane + 1 < ends.length; lane++)
      for (let cell = ends[lane]; cell < ends[lane + 1]; cell++)
        for (let bucket = first[cell]; bucket < first[cell] + span[cell]; bucket++)
          if (amount[cell] > most[bucket]) [holders[bucket], most[bucket]] = [lane, amount[cell]];
    return holders;
  }

  pathOf(lanes) {
    return bucketsOf(this.time, this.pathSeries, lanes.map((lane) => lane + 1));
  }

  makeLegend() {
    const { path, stallCount } = this.about;
    const items = [];
    if (path) {
      const title = ["The running and waiting that decided when the run ended.", ...path.doubts].join("\n");
      items.push(make("span", { id: "path-key", title }, markKey("path"), `critical path${path.doubts.length ? " (in doubt)" : ""}`));
    }
    if (!this.stalls.length) return items;
    const marked = stallCount > this.stalls.length ? `longest ${this.stalls.length} of ` : "";
    const button = make("button", { id: "stall-key", className: "link", title: "Show each in turn, longest first" });
    button.append(markKey("stall"), `${marked}${formatCount(stallCount)} ${stallCount > 1 ? "stalls" : "stall"}`);
    button.onclick = () => showStall(this.about, this.stalls[this.nextStall++ % this.stalls.length]);
    return [...items, button];
  }

  // Where a stall is on a track of that width.
  edgesOf({ start, duration }, width) {
    const scale = width / (this.time.step * this.time.buckets);
    const spare = Math.max(0, STALL_WIDTH_MIN - duration * scale) / 2;
    return [(start - this.time.start) * scale - spare, (start + duration - this.time.start) * scale + spare];
  }

  stallsOf(lanes) {
    return this.stalls.filter(({ lane }) => lanes.includes(lane));
  }

  stallAt(lanes, x, width) {
    return this.stallsOf(lanes).find((stall) => this.edgesOf(stall, width)[0] <= x && x <= this.edgesOf(stall, width)[1]);
  }

  describePath(lanes) {
    const time = this.pathSeries && sumOf(this.pathOf(lanes));
    if (!time) return [];
    const { duration, doubts } = this.about.path;
    const doubt = doubts.slice(0, 1).map((text) => `The path is in doubt: ${text}.`);
    return [`On the critical path for ${formatDuration(time)}, ${formatShare(time, duration)} of it`, ...doubt];
  }

  // The line is paler where the lanes have only a part of the path.
  drawPath(context, lanes, width, middle) {
    const values = this.pathOf(lanes);
    for (const [colour, thickness] of [[themeColour("page"), 5], [themeColour("text"), 3]]) {
      context.fillStyle = colour;
      sliceBuckets(this.time, width, (x, sliceWidth, from, to) => {
        context.globalAlpha = Math.min(1, sumOf(values.subarray(from, to)) / (this.time.step * (to - from)));
        if (context.globalAlpha) context.fillRect(x, middle - thickness / 2, sliceWidth, thickness);
      });
    }
    context.globalAlpha = 1;
  }

  drawOn(context, lanes, width, height) {
    if (this.pathSeries) this.drawPath(context, lanes, width, height / 2 + 0.5);
    context.strokeStyle = themeColour("stall");
    context.lineWidth = 2;
    for (const stall of this.stallsOf(lanes)) {
      const [left, right] = this.edgesOf(stall, width);
      context.strokeRect(left, 1, right - left, height - 2);
    }
  }

  // Joins the path up where it passes from row to row. heightOf(lane) is undefined for a hidden one.
  drawHandOffs(context, width, height, heightOf) {
    if (!this.holders) return;
    const heights = Array.from(this.holders, heightOf);
    const scale = width / heights.length;
    let before = null;
    context.fillStyle = themeColour("text");
    for (let from = 0, to = 1; to <= heights.length; to++) {
      const y = heights[from];
      if (to < heights.length && heights[to] === y) continue;
      if (y !== undefined && (to - from) * scale >= JOINED_STAY_MIN) {
        const isInSight = before && [y, before.y].some((end) => end > 0 && end < height);
        if (isInSight && (from - before.to) * scale < 2 * JOINED_STAY_MIN)
          context.fillRect(Math.round(from * scale), Math.min(y, before.y), 1, Math.abs(y - before.y));
        before = { y, to };
      }
      from = to;
    }
  }
}
