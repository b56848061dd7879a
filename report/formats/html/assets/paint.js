// What colours mean, and how a weight is put into words.
import { themeColour } from "./dom.js";
import { formatAmount, formatShare, formatWeight } from "./units.js";

const DARK_INK = "#14171b";
const LIGHT_INK = "#fff";

// Orange and blue can be told apart with every common colour blindness. The shades of each start
// with the one for a slight change.
const GREW = ["#fbd5a5", "#f5a54a", "#e2701a"];
const SHRANK = ["#c3e0f5", "#7fbbe8", "#3f92d2"];

function exceedsNoise(view, [after, before, variance]) {
  const size = Math.abs(after - before);
  return size >= view.leastShare * view.totals[1] && size > view.noise * Math.sqrt(variance * view.varianceScale);
}

// The change, less what the change of the whole would explain.
function excessOf({ totals: [allAfter, allBefore] }, [after, before]) {
  return after - before * (allAfter && allBefore ? allAfter / allBefore : 1);
}

// The same test as profile_diff_is_significant().
export function isSignificant(view, weights) {
  const [[after, before, variance], [allAfter, allBefore, allVariance]] = [weights, view.totals];
  if (!exceedsNoise(view, weights)) return false;
  if (!allAfter || !allBefore) return true;
  const rest = 1 - (after + before) / (allAfter + allBefore);
  const deviation = Math.sqrt((variance * view.varianceScale * rest * allAfter) / allBefore);
  const restNoise = view.leastNoise * Math.sqrt(Math.max(allVariance - variance * view.varianceScale, 0));
  const drifted = Math.abs(allAfter - after - (allBefore - before)) > restNoise;
  const odds = [after * (allBefore - before), before * (allAfter - after)];
  return (
    Math.sign(after - before) * excessOf(view, weights) > (drifted ? view.noise : view.leastNoise) * deviation &&
    Math.max(...odds) > view.leastOdds * Math.min(...odds)
  );
}

function qualifyChange(view, weights) {
  if (!exceedsNoise(view, weights)) return ", within noise";
  return isSignificant(view, weights) || weights[0] === view.totals[0] ? "" : ", with the total";
}

function paintChange(view, weights, plain) {
  if (!isSignificant(view, weights)) return plain;
  const [after, before] = weights;
  const ratio = Math.max(after, before) / Math.min(after, before);
  const shades = after > before ? GREW : SHRANK;
  return { fill: shades[(ratio > 1.15) + (ratio > 2)], ink: DARK_INK };
}

// The shade varies a little with the name, which sets neighbours apart.
function tint(fill, name) {
  const paling = (0.26 * (Math.imul(name, 0x9e3779b1) >>> 24)) / 255;
  const channels = [1, 3, 5].map((at) => parseInt(fill.slice(at, at + 2), 16));
  return `rgb(${channels.map((value) => Math.round(value + (255 - value) * paling))})`;
}

// Returns a function that maps a label and its weights to a background and a text colour.
export function painter({ about, view, matches }) {
  const plain = { fill: themeColour("plain"), ink: themeColour("text") };
  const match = { fill: themeColour("accent"), ink: themeColour("on-accent") };
  const kinds = about.kinds.map(({ fill, dark, isFrame, isCode }) =>
    isFrame ? { fill, ink: dark ? LIGHT_INK : DARK_INK, isCode } : plain,
  );
  return (label, weights) => {
    if (matches) return matches[label] ? match : plain;
    const kind = kinds[about.labels.kind[label]];
    if (view.compares) return paintChange(view, weights, plain);
    return kind.isCode ? { ...kind, fill: tint(kind.fill, about.labels.name[label]) } : kind;
  };
}

// Writes as much of a name as fits in a box of that width.
export function drawName(context, name, x, middle, width) {
  if (width < 26) return;
  const room = width - 8;
  let text = name.slice(0, room / 3);
  const needed = context.measureText(text).width;
  if (needed > room || text !== name) text = `${text.slice(0, Math.max(1, (text.length * (room - 12)) / Math.max(needed, room)))}…`;
  context.fillText(text, x + 4, middle, room);
}

export function legendOf({ about, view, weighed, matches }) {
  if (matches) return [{ label: "matches the search; a line or a tick leads to a match", fill: "var(--accent)" }];
  if (view.compares)
    return [
      { label: "grew", fill: GREW[1] },
      { label: "doubled, or new", fill: GREW[2] },
      { label: "shrank", fill: SHRANK[1] },
      { label: "halved, or gone", fill: SHRANK[2] },
      { label: "noise, or with the total", fill: "var(--plain)" },
    ];
  const used = [];
  for (const label of weighed.tree.label) used[about.labels.kind[label]] = true;
  return about.kinds.filter((kind, index) => used[index] && kind.isFrame);
}

export function formatChange(view, [after, before]) {
  return (after < before ? "−" : "+") + formatAmount(view, Math.abs(after - before));
}

// `weights` may be a part of a function's `overall` weights: its self weight, or that under one
// caller. Only a function that a whole side lacks is new or gone.
export function formatRelativeChange([after, before], overall = [after, before]) {
  if (!before) return overall[1] ? "from 0" : "new";
  if (!after) return overall[0] ? "to 0" : "gone";
  return (after < before ? "−" : "+") + formatShare(Math.abs(after - before), before);
}

export function describeWeights({ view, whole }, weights, overall = weights) {
  if (!view.compares) return `${formatWeight(view, weights[0])}, ${formatShare(weights[0], whole[0])}`;
  const isElsewhere = [0, 1].some((side) => !weights[side] && overall[side]);
  const change = isElsewhere ? `it ${weights[0] ? "had" : "still has"} weight elsewhere` : formatRelativeChange(weights) + qualifyChange(view, weights);
  return `${formatAmount(view, weights[1])} → ${formatWeight(view, weights[0])} (${change})`;
}
