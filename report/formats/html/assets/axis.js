// Axes of time. Times are in nanoseconds since the recording began.
import { make } from "./dom.js";

const TICK_GAP_MIN = 90;

// With as many decimals as it takes to tell apart moments that are `gap` apart.
export function formatMoment(at, gap) {
  const [unit, size] = gap < 1e8 && at < 1e9 ? ["ms", 1e6] : ["s", 1e9];
  const decimals = Math.max(0, Math.ceil(Math.log10(size / Math.max(gap, 1))));
  return at ? `${(at / size).toFixed(decimals)} ${unit}` : "0";
}

export function showTicks(axis, from, to) {
  const least = ((to - from) * TICK_GAP_MIN) / Math.max(TICK_GAP_MIN, axis.clientWidth);
  const decade = 10 ** Math.floor(Math.log10(least));
  const gap = [1, 2, 5, 10].map((factor) => factor * decade).find((size) => size >= least);
  const ticks = [];
  for (let at = Math.ceil(from / gap) * gap; at < to - least / 2; at += gap) {
    ticks.push(make("span", {}, formatMoment(at, gap)));
    ticks.at(-1).style.left = `${(100 * (at - from)) / (to - from)}%`;
  }
  axis.replaceChildren(...ticks);
}

// Calls draw(x, width, from, to) for slices of whole pixels and whole buckets.
export function sliceBuckets({ buckets }, width, draw) {
  const count = Math.min(buckets, Math.floor(width));
  const pixel = (index) => Math.round((index * width) / count);
  const bucket = (index) => Math.floor((index * buckets) / count);
  for (let i = 0; i < count; i++) draw(pixel(i), pixel(i + 1) - pixel(i), bucket(i), bucket(i + 1));
}

// How far along an element a pointer is, from 0 to 1.
export function fractionAt(element, { clientX }) {
  const { left, width } = element.getBoundingClientRect();
  return Math.max(0, Math.min(1, (clientX - left) / width));
}

export function sumOf(values) {
  return values.reduce((sum, value) => sum + value, 0);
}

// The sum of some series, as a value for each bucket.
export function bucketsOf({ buckets }, { ends, first, span, amount }, list) {
  const values = new Float64Array(buckets);
  for (const series of list)
    for (let cell = ends[series - 1]; cell < ends[series]; cell++)
      for (let i = 0; i < span[cell]; i++) values[first[cell] + i] += amount[cell];
  return values;
}
