// The `collapse` command that gives the page's numbers. It has the flags with which the page was
// written (written.c), except where a choice on the page narrows one and so takes its place.
import { shownRange } from "./range.js";
import { escapePattern } from "./search.js";

function shellWord(text) {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

// The page shows all tiers of a JavaScript function under one name, which folded lines do not have
// (include/profile/tiers.h).
function patternOf(name) {
  return shellWord(`^${escapePattern(name).replace(/^JS:(?!:)/, "[A-Za-z]+:(o?[~^+*]'?)?")}$`);
}

function threadFlags({ about: { threads, written }, state, range, hasThread }) {
  // --no-idle judges by what is selected, so it could leave out other threads of a smaller part.
  if (!state.threads && !(range && written.idle)) return [written.tids, written.comms, written.idle];
  const chosen = threads.filter((_, index) => hasThread(index));
  if (chosen.every(({ tid }) => tid)) return ["--only-tid", chosen.map(({ tid }) => tid).join(), written.comms];
  const globs = chosen.map(({ comm }) => comm.replace(/[*?[\\]/g, "\\$&").replaceAll(",", "?"));
  return ["--comm", shellWord([...new Set(globs)].join())];
}

function shapeFlags({ focus, hide, fold }) {
  return [
    focus && `--focus ${patternOf(focus)}`,
    ...(hide ?? []).map((name) => `--hide ${patternOf(name)}`),
    fold && "--fold-recursion",
  ];
}

// `range` is in seconds. The page's axis is whole buckets, and so may reach beyond a written --time.
export function timeFlag({ written }, range) {
  const within = (at) => Math.max(written.from, Math.min(at, written.to || Infinity));
  return `--time ${range.map(within).map(plainNumber)}`;
}

export function commandOf(scene) {
  const { about, state, view, whole } = scene;
  const range = shownRange(scene);
  const { written } = about;
  // With nothing to show, there may be no such command.
  if (!whole.some(Boolean)) return "";
  if (range && !written.hasOneOrigin) return "# No command gives this range: --time counts from the start of each recording.";
  const time = range ? timeFlag(about, range) : written.time;
  const unit = view.unitFlag && `--unit ${view.unitFlag}`;
  const chosen = [time, ...threadFlags(scene), !view.isSampled && written.waits, written.others, ...shapeFlags(state)];
  return ["flamerec collapse", ...view.flags.map(shellWord), unit, ...chosen, written.inputs].filter(Boolean).join(" ");
}

function plainNumber(seconds) {
  return seconds.toLocaleString("en-US", { maximumFractionDigits: 9, useGrouping: false });
}
