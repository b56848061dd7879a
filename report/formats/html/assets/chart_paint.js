// Draws a track of the flame chart: its heading, a band for its states, and its boxes.
import { formatMoment } from "./axis.js";
import { themeColour } from "./dom.js";
import { describeStall } from "./marks.js";
import { drawName, painter } from "./paint.js";
import { formatCount, formatDuration, formatShare } from "./units.js";

export const CHART_ROW = 17;
export const CHART_HEADING = 30;
const BAND_HEIGHT = 6;

export function describeSums({ time: { hasSwitches } }, { running, waiting, samples, estimatesTime, estimatesSamples }) {
  const count = `${estimatesSamples ? "about " : ""}${formatCount(samples)} ${Math.round(samples) === 1 ? "sample" : "samples"}`;
  if (!hasSwitches) return count;
  const duration = (time) => `${estimatesTime ? "about " : ""}${formatDuration(time)}`;
  const parts = [running && `${duration(running)} running (${count})`, waiting && `${duration(waiting)} waiting`];
  return parts.filter(Boolean).join(", ") || "no running or waiting";
}

export function nameOfLane({ threads, processes }, lane) {
  const { comm, tid, process } = threads[lane];
  const command = processes?.[process]?.pid === tid && processes[process].line && processes[process].command;
  return `${command || comm} ${tid || ""}`.trim();
}

function makeHatching(context) {
  const tile = Object.assign(document.createElement("canvas"), { width: 6, height: 6 });
  const pen = tile.getContext("2d");
  pen.fillStyle = themeColour("hatching");
  for (let i = 0; i < 6; i++) pen.fillRect(i, 5 - i, 1, 1);
  return context.createPattern(tile, "repeat");
}

// Lasts for one drawing of the canvas.
export class TrackPainter {
  constructor(context, scene, tracks, window, width) {
    Object.assign(this, { context, about: scene.about, tracks, window, width, paint: painter(scene), matches: scene.matches });
    this.colours = Object.fromEntries(["text", "quiet", "accent", "stall"].map((name) => [name, themeColour(name)]));
    this.hatching = makeHatching(context);
    context.textBaseline = "middle";
  }

  xOf(time) {
    const [from, to] = this.window;
    return (this.width * (Math.max(from, Math.min(to, time)) - from)) / (to - from);
  }

  drawHeading({ track, rowCount, firstRow, rows }, y, isPointed) {
    const { context, about, colours } = this;
    const name = nameOfLane(about, track.lane);
    const notes = [describeSums(about, this.tracks.sum(track, this.window))];
    if (track.grain) notes.push(`order kept to ${formatDuration(track.grain)}`);
    if (firstRow || rows.length > rowCount) notes.push("click for all levels");
    context.font = "600 12px system-ui, sans-serif";
    context.fillStyle = colours.text;
    context.fillText(name, 2, y + 13);
    const nameWidth = context.measureText(name).width;
    if (isPointed) context.fillRect(2, y + 19, nameWidth, 1);
    context.font = "12px system-ui, sans-serif";
    context.fillStyle = colours.quiet;
    context.fillText(notes.join(" · "), nameWidth + 12, y + 13);
  }

  // Where a part has several states, they share its height. A match may be in a row that is out of
  // sight, so during a search the band shows the matches instead.
  drawBand(band, y) {
    const { context, about } = this;
    for (const { from, to, states, isMatch } of band) {
      const [left, right] = [from, to].map((time) => Math.round(this.xOf(time)));
      context.fillStyle = this.colours.accent;
      if (isMatch) context.fillRect(left, y, Math.max(1, right - left), BAND_HEIGHT);
      if (this.matches) continue;
      let top = y;
      states.forEach((time, state) => {
        const height = (BAND_HEIGHT * time) / (to - from);
        context.fillStyle = about.time.states[about.chart.states[state].layer].fill;
        context.fillRect(left, top, right - left, height);
        top += height;
      });
    }
  }

  drawBox({ node, from, to, hatched }, y, isPointed) {
    const { context, about } = this;
    const label = this.tracks.label[node];
    const [x, width] = [this.xOf(from), this.xOf(to) - this.xOf(from)];
    const { fill, ink } = this.paint(label);
    const drawn = this.matches?.[label] ? Math.max(width - 1, 2) : width - Math.min(1, width / 4);
    for (const style of hatched ? [fill, this.hatching] : [fill]) {
      context.fillStyle = style;
      context.fillRect(x, y, drawn, CHART_ROW - 1);
    }
    context.fillStyle = ink;
    drawName(context, about.names[about.labels.name[label]], x, y + CHART_ROW / 2, width);
    if (isPointed) this.outline(this.colours.text, x + 1, y + 1, Math.max(1, width - 3), CHART_ROW - 3);
  }

  outline(colour, ...rectangle) {
    Object.assign(this.context, { strokeStyle: colour, lineWidth: 2 });
    this.context.strokeRect(...rectangle);
  }

  // `placed` is a track with its layout. Only the rows between 0 and `height` are drawn.
  draw(placed, y, height, pointed) {
    const bandTop = y + CHART_HEADING - BAND_HEIGHT - 1;
    const isOwn = pointed?.track === placed.track;
    this.drawHeading(placed, y, isOwn && !pointed.box);
    this.drawBand(placed.band, bandTop);
    placed.rows.slice(0, placed.rowCount).forEach((boxes, row) => {
      const top = y + CHART_HEADING + row * CHART_ROW;
      if (top > -CHART_ROW && top < height) for (const box of boxes) this.drawBox(box, top, isOwn && box === pointed.box);
    });
    for (const { lane, start, duration } of this.about.stalls) {
      const [left, right] = [this.xOf(start), this.xOf(start + duration)];
      if (lane === placed.track.lane && right > left) this.outline(this.colours.stall, left, bandTop - 1, right - left, BAND_HEIGHT + 2);
    }
  }
}

function describePlace(tracks, window, { from, to, first, end, isAdrift }, sums) {
  const moment = (time) => formatMoment(time, Math.min(1e6, (to - from) / 10));
  if (isAdrift) return `At some time between ${moment(tracks.blockOf(first).from)} and ${moment(tracks.blockOf(end - 1).to)}`;
  const part = sums.time < 0.9995 * (to - from) ? `${formatShare(sums.time, to - from)} of the ` : "";
  return `${part}${formatDuration(to - from)}${from === window[0] || to === window[1] ? " in view" : ""} from ${moment(from)}`;
}

// The lines of the readout for a box or, with no box, for a track's heading.
export function describePointed(about, tracks, window, { track, box }) {
  const [from, to] = box ? [box.from, box.to] : window;
  const stalls = about.stalls.filter(({ lane, start, duration }) => lane === track.lane && start < to && start + duration > from);
  if (!box) {
    const line = about.processes[about.threads[track.lane].process]?.line;
    const lines = [nameOfLane(about, track.lane), describeSums(about, tracks.sum(track, window))];
    return [...lines, ...(line ? [line] : []), ...stalls.slice(0, 3).map(describeStall)];
  }
  const label = tracks.label[box.node];
  const sums = tracks.sum(track, window, (piece) => piece >= box.first && piece < box.end && tracks.isUnder(tracks.leaf[piece], box.node));
  const lines = [about.names[about.labels.name[label]], describePlace(tracks, window, box, sums), describeSums(about, sums)];
  if (sums.hasBlocks) lines.push(`The order of calls within ${formatDuration(track.grain)} is not kept here.`);
  if (label === tracks.foldedLabel) lines.push("These calls were too brief to be kept one by one.");
  else if (!tracks.parent[box.node]) lines.push("No stack is known for this time.");
  const place = [about.kinds[about.labels.kind[label]].label, about.names[about.labels.module[label]]].filter(Boolean);
  const within = stalls.filter(({ duration }) => 2 * duration > to - from).slice(0, 1);
  return [...lines, ...(place.length ? [place.join(", ")] : []), ...within.map(describeStall)];
}
