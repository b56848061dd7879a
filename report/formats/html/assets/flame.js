// The flame graph, with its root at the top. The canvas is only as tall as the window onto it.
import { rootBox } from "./boxes.js";
import { byId, linkButton, make, prepareCanvas, showTooltip, themeColour } from "./dom.js";
import { layOutRows } from "./layout.js";
import { frameOf, menuButton, openMenu } from "./menu.js";
import { describeWeights, drawName, painter } from "./paint.js";
import { change, remember } from "./state.js";
import { extent } from "./weigh.js";

const ROW = 18;
const CRUMBS_MAX = 7;

export class Flame {
  constructor() {
    this.element = byId("graph");
    this.canvas = byId("flame");
    this.scroller = byId("flame-scroll");
    this.scroller.onscroll = () => this.draw();
    new ResizeObserver(() => this.scene && this.layOut()).observe(this.scroller);
    this.canvas.onpointermove = (event) => this.point(this.boxAt(event), event);
    this.canvas.onpointerleave = (event) => byId("menu").hidden && this.point(null, event);
    // After the first click of a double click, another box is under the pointer.
    this.canvas.onclick = (event) => event.detail < 2 && this.zoomTo(this.boxAt(event));
    this.canvas.oncontextmenu = (event) => this.openMenu(event);
    this.canvas.onkeydown = (event) => this.press(event);
    this.canvas.onfocus = () => this.canvas.matches(":focus-visible") && this.point(this.pointed ?? this.zoom);
  }

  focus() {
    this.canvas.focus();
  }

  get frame() {
    const box = this.pointed ?? this.zoom;
    return box.isRemainder ? null : frameOf(this.scene, box.label);
  }

  get menuPlace() {
    const box = this.pointed ?? this.zoom;
    const { left, top } = this.scroller.getBoundingClientRect();
    const row = box.depth - this.zoom.depth;
    const x = this.rows[row]?.find((placed) => placed.box === box)?.x ?? 0;
    return { clientX: left + x, clientY: top + (row + 1) * ROW - this.scroller.scrollTop };
  }

  // The keyboard's menu key sends this event too, but with no button.
  openMenu(event) {
    const byMouse = event.button === 2 || event.ctrlKey;
    if (byMouse) this.point(this.boxAt(event));
    if (!this.pointed || !this.frame) return;
    event.preventDefault();
    openMenu(this.scene, this.frame, byMouse ? event : this.menuPlace);
  }

  zoomTo(box) {
    if (box && !box.isRemainder) change({ zoom: box.parent && box.path.map((step) => step.name) });
  }

  show(scene) {
    const inverted = scene.state.pane === "inverted";
    const root = remember("root", [scene.weighed, inverted], () => rootBox(scene.about, scene.weighed, inverted));
    const zoom = root.follow(scene.state.zoom ?? []);
    const moved = zoom !== this.zoom;
    Object.assign(this, { scene, zoom, paint: painter(scene), pointed: null });
    this.showCrumbs([root, ...zoom.path]);
    this.layOut();
    if (moved) this.scroller.scrollTop = 0;
    this.point(this.canvas.matches(":focus-visible") ? zoom : null);
  }

  showCrumbs(boxes) {
    const cut = boxes.length - CRUMBS_MAX;
    const crumbs = boxes.flatMap((box, index) => {
      if (index > 0 && index < cut) return [];
      const text = index > 0 && index === cut ? "…" : box.name;
      return [...(index ? ["›"] : []), linkButton(text, () => this.zoomTo(box))];
    });
    const { compares } = this.scene.view;
    const hint = `Click a frame to zoom${compares ? "" : ", or right-click to focus on it or hide it"}.`;
    byId("crumbs").replaceChildren(...(boxes.length > 1 ? crumbs : [make("span", { className: "clip" }, hint)]));
    byId("zoom-actions").replaceChildren(boxes.length > 1 && !compares ? menuButton(this.scene, frameOf(this.scene, this.zoom.label)) : "");
  }

  layOut() {
    this.width = this.scroller.clientWidth;
    this.rows = layOutRows(this.zoom, this.width, this.scene.found);
    byId("flame-extent").style.height = `${this.rows.length * ROW}px`;
    this.draw();
  }

  draw() {
    const height = Math.min(this.scroller.clientHeight, this.rows.length * ROW);
    const top = this.scroller.scrollTop;
    this.canvas.style.height = `${height}px`;
    const context = prepareCanvas(this.canvas, this.width, height);
    this.colours = Object.fromEntries(["accent", "text", "line"].map((name) => [name, themeColour(name)]));
    context.font = "12px system-ui, sans-serif";
    context.textBaseline = "middle";
    const last = Math.min(this.rows.length, Math.ceil((top + height) / ROW));
    // Each narrow frame of an inverted graph has callers, so the stripes go on below it.
    if (this.scene.state.pane === "inverted")
      this.rows.slice(0, last).forEach((placements, row) => {
        const y = Math.max(0, (row + 1) * ROW - top);
        for (const { box, x, width } of placements) if (box.isRemainder) this.drawStripes(context, x, y, width, height - y);
      });
    for (let row = Math.floor(top / ROW); row < last; row++) {
      const y = row * ROW - top;
      for (const placed of this.rows[row]) if (!placed.isMark) this.drawBox(context, placed, y);
      context.fillStyle = this.colours.accent;
      for (const { x, width, isMark } of this.rows[row]) if (isMark) context.fillRect(x, y, width - 1, ROW - 1);
      const pointed = this.rows[row].find(({ box }) => box === this.pointed);
      if (pointed) this.drawOutline(context, pointed, y);
    }
  }

  drawBox(context, { box, x, width }, y) {
    const { found } = this.scene;
    const { fill, ink } = box.isRemainder ? { ink: this.colours.text } : this.paint(box.label, box.weights);
    const drawn = width - Math.min(1, width / 4);
    if (box.isRemainder) {
      this.drawStripes(context, x, y, drawn, ROW - 1);
    } else {
      context.fillStyle = fill;
      context.fillRect(x, y, drawn, ROW - 1);
    }
    // A match may be out of sight below, so the way to it is underlined.
    if (found && !box.isRemainder && box.leadsTo(found)) {
      context.fillStyle = this.colours.accent;
      context.fillRect(x, y + ROW - 2, drawn, 1);
    }
    context.fillStyle = ink;
    drawName(context, box.name, x, y + ROW / 2, width);
  }

  drawStripes(context, x, y, width, height) {
    context.fillStyle = this.colours.line;
    for (let at = Math.ceil(x); at < x + width; at += 3) context.fillRect(at, y, 1, height);
  }

  drawOutline(context, { x, width }, y) {
    context.strokeStyle = this.colours.text;
    context.lineWidth = 2;
    context.strokeRect(x + 1, y + 1, Math.max(1, width - 3), ROW - 3);
  }

  boxAt({ offsetX, offsetY }) {
    const row = this.rows?.[Math.floor((offsetY + this.scroller.scrollTop) / ROW)] ?? [];
    const hits = row.filter(({ x, width }) => offsetX >= x && offsetX < x + width);
    return (hits.find(({ isMark }) => isMark) ?? hits[0])?.box ?? null;
  }

  describe(box) {
    const { about, view } = this.scene;
    if (box.isRemainder)
      return [box.name, describeWeights(this.scene, box.weights), "Search for one of them, or see Functions."];
    const overall = view.compares ? this.scene.functions.ofLabel(box.label)?.total : undefined;
    const lines = [box.name, describeWeights(this.scene, box.weights, overall)];
    if (overall && extent(overall) > box.extent) lines.push(`From all its callers: ${describeWeights(this.scene, overall)}`);
    if (box.self && extent(box.self)) lines.push(`Self: ${describeWeights(this.scene, box.self, overall)}`);
    const module = about.names[about.labels.module[box.label]];
    const place = [about.kinds[about.labels.kind[box.label]].label, module].filter(Boolean);
    return place.length ? [...lines, place.join(", ")] : lines;
  }

  point(box, pointer) {
    const lines = box && this.describe(box);
    showTooltip(pointer, pointer && lines);
    // A long name is cut, so that the numbers stay in sight.
    byId("status").replaceChildren(...(box ? [make("span", { className: "clip" }, lines[0]), `: ${lines[1]}`] : []));
    if (box === this.pointed) return;
    this.pointed = box;
    this.draw();
  }

  neighbour(box, key) {
    const row = box.depth - this.zoom.depth;
    if (key === "ArrowUp") return row ? box.parent : box;
    if (key === "ArrowDown") {
      const { found } = this.scene;
      const leads = (child) => Boolean(found && !child.isRemainder && child.leadsTo(found));
      const children = (this.rows[row + 1] ?? []).map((placed) => placed.box).filter((child) => child.parent === box);
      const size = (child) => (child.isRemainder ? 0 : child.extent);
      return children.sort((a, b) => leads(b) - leads(a) || size(b) - size(a))[0];
    }
    const boxes = this.rows[row] ?? [];
    return boxes[boxes.findIndex((placed) => placed.box === box) + (key === "ArrowLeft" ? -1 : 1)]?.box;
  }

  press(event) {
    const box = this.pointed ?? this.zoom;
    if (event.altKey || event.metaKey) return;
    if (event.key === "Enter") this.zoomTo(box);
    else if (event.key === "Backspace") this.zoomTo(this.zoom.parent ?? this.zoom);
    else if (event.key.startsWith("Arrow")) this.reveal(this.neighbour(box, event.key) ?? box);
    else return;
    event.preventDefault();
  }

  reveal(box) {
    const y = (box.depth - this.zoom.depth) * ROW;
    const { scrollTop, clientHeight } = this.scroller;
    this.scroller.scrollTop = Math.min(y, Math.max(scrollTop, y + ROW - clientHeight));
    this.point(box);
  }
}
