// The chosen range of time, and the boxes in which it can be typed. The state holds it in seconds
// since the recording began, as --time does. The page's data is in buckets, so it snaps to those.
import { byId } from "./dom.js";
import { change } from "./state.js";
import { formatDuration } from "./units.js";

export function toSeconds({ start, step }, buckets) {
  return buckets.map((bucket) => (start + bucket * step) / 1e9);
}

// Gives the `range` in buckets, which is null for all time and has no length if it misses the
// page's time. A `note` says why it is not what was asked for.
export function fitRange(time, seconds) {
  if (!seconds) return { range: null };
  if (!time) return { range: null, note: "This page has no times, so it ignores the range." };
  if (seconds.length !== 2 || !(seconds[0] < seconds[1]))
    return { range: [0, 0], note: "The range must start before it ends." };
  const { start, step, buckets } = time;
  const [first, last] = toSeconds(time, [0, buckets]);
  if (seconds[0] >= last) return { range: [buckets, buckets], note: `This page ends at ${last} s.` };
  if (seconds[1] <= first) return { range: [0, 0], note: `This page starts at ${first} s.` };
  const exact = seconds.map((at) => Math.max(0, Math.min(buckets, (at * 1e9 - start) / step)));
  const [from, to] = exact.map(Math.round);
  if (from < to) return { range: to - from < buckets ? [from, to] : null };
  const bucket = Math.min(buckets - 1, Math.floor((exact[0] + exact[1]) / 2));
  return { range: [bucket, bucket + 1], note: `Widened to ${formatDuration(step)}, this page's shortest range.` };
}

export function showBounds(time, range) {
  [byId("from").value, byId("to").value] = toSeconds(time, range ?? [0, time.buckets]);
}

function isExact({ about, state }) {
  return state.pane === "chart" && Boolean(about.chart && state.range);
}

// The range that is shown, in seconds, or null for all time. The flame chart needs no buckets.
export function shownRange(scene) {
  const { about, state, range } = scene;
  if (!isExact(scene)) return range && toSeconds(about.time, range);
  const [first, last] = toSeconds(about.time, [0, about.time.buckets]);
  return [Math.max(first, state.range[0]), Math.min(last, state.range[1])];
}

// The boxes keep a range that shows nothing as it was typed, since the other end may be typed next.
export function showRange(scene) {
  const { about: { time }, state, range, rangeNote } = scene;
  const isVoid = range !== null && range[0] === range[1];
  byId("bounds").hidden = !time;
  byId("whole").disabled = !state.range && !state.threads;
  byId("range-note").textContent = ((isVoid || !isExact(scene)) && rangeNote) || "";
  byId("from").ariaInvalid = byId("to").ariaInvalid = isVoid;
  if (isVoid) [byId("from").value, byId("to").value] = [0, 1].map((end) => (isFinite(state.range[end]) ? state.range[end] : ""));
  else if (isExact(scene)) [byId("from").value, byId("to").value] = shownRange(scene);
  else if (time) showBounds(time, range);
}

export function connectRange() {
  const typed = () => [byId("from").valueAsNumber || 0, byId("to").value ? byId("to").valueAsNumber : Infinity];
  byId("from").onchange = byId("to").onchange = () => change({ range: typed() }, "type a range");
  byId("whole").onclick = () => change({ range: null, threads: null });
}
