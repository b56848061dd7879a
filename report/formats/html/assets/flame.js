// The flame graph, with its root at the top. The canvas is only as tall as the window onto it.
import { rootBox } from "./boxes.js";
import { byId, linkButton, prepareCanvas, showTooltip, themeColour } from "./dom.js";
import { describeWeights, painter } from "./paint.js";
import { change, remember } from "./state.js";
import { extent } from "./weigh.js";

const ROW = 18;
const THINNEST = 0.5;
const CRUMBS_MAX = 7;

export class Flame {
  constructor() {
    this.element = byId("graph");
    this.canvas = byId("flame");
    this.scroller = byId("flame-scroll");
    this.scroller.onscroll = () => this.draw();
    new ResizeObserver(() => this.scene && this.layOut()).observe(this.scroller);
    this.canvas.onpointermove = (event) => this.point(this.boxAt(event), event);
    this.canvas.onpointerleave = (event) => this.point(null, event);
    this.canvas.onclick = (event) => this.boxAt(event) && this.zoomTo(this.boxAt(event));
    this.canvas.onkeydown = (event) => this.press(event);
  }

  focus() {
    this.canvas.focus();
  }

  zoomTo(box) {
    change({ zoom: box.parent && box.path.map((step) => step.name) });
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
    byId("crumbs").replaceChildren(...(boxes.length > 1 ? crumbs : []));
  }

  // Fills `rows` with the boxes that are wide enough to see, each row from left to right.
  layOut() {
    this.width = this.scroller.clientWidth;
    const scale = this.width / this.zoom.extent;
    this.rows = [];
    for (let row = [{ box: this.zoom, x: 0, width: this.width }]; row.length; ) {
      this.rows.push(row);
      const next = [];
      for (const placed of row) {
        let x = placed.x;
        for (const box of placed.box.children) {
          const width = box.extent * scale;
          if (width >= THINNEST) next.push({ box, x, width });
          x += width;
        }
      }
      row = next;
    }
    byId("flame-extent").style.height = `${this.rows.length * ROW}px`;
    this.draw();
  }

  draw() {
    const height = Math.min(this.scroller.clientHeight, this.rows.length * ROW);
    const top = this.scroller.scrollTop;
    this.canvas.style.height = `${height}px`;
    const context = prepareCanvas(this.canvas, this.width, height);
    context.font = "12px system-ui, sans-serif";
    context.textBaseline = "middle";
    const last = Math.min(this.rows.length, Math.ceil((top + height) / ROW));
    for (let row = Math.floor(top / ROW); row < last; row++)
      for (const placed of this.rows[row]) this.drawBox(context, placed, row * ROW - top);
  }

  drawBox(context, { box, x, width }, y) {
    const { fill, ink } = this.paint(box.label, box.weights);
    context.fillStyle = fill;
    context.fillRect(x, y, width - Math.min(1, width / 4), ROW - 1);
    if (box === this.pointed) {
      context.strokeStyle = themeColour("text");
      context.lineWidth = 2;
      context.strokeRect(x + 1, y + 1, Math.max(1, width - 3), ROW - 3);
    }
    if (width < 26) return;
    const room = width - 8;
    let text = box.name.slice(0, room / 3);
    const needed = context.measureText(text).width;
    if (needed > room || text !== box.name)
      text = `${text.slice(0, Math.max(1, (text.length * (room - 12)) / Math.max(needed, room)))}…`;
    context.fillStyle = ink;
    context.fillText(text, x + 4, y + ROW / 2, room);
  }

  boxAt({ offsetX, offsetY }) {
    const row = this.rows?.[Math.floor((offsetY + this.scroller.scrollTop) / ROW)];
    return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box ?? null;
  }

  describe(box) {
    const { about } = this.scene;
    const lines = [box.name, describeWeights(this.scene, box.weights)];
    if (box.self && extent(box.self)) lines.push(`Self: ${describeWeights(this.scene, box.self)}`);
    const module = about.names[about.labels.module[box.label]];
    const place = [about.kinds[about.labels.kind[box.label]].label, module].filter(Boolean);
    return place.length ? [...lines, place.join(", ")] : lines;
  }

  point(box, pointer) {
    showTooltip(pointer, pointer && box && this.describe(box));
    byId("status").textContent = box ? this.describe(box).slice(0, 2).join(": ") : "";
    if (box === this.pointed) return;
    this.pointed = box;
    this.draw();
  }

  neighbour(box, key) {
    const row = box.depth - this.zoom.depth;
    if (key === "ArrowUp") return row ? box.parent : box;
    if (key === "ArrowDown") {
      const below = (this.rows[row + 1] ?? []).filter((placed) => placed.box.parent === box);
      return below.sort((a, b) => b.width - a.width)[0]?.box;
    }
    const index = this.rows[row].findIndex((placed) => placed.box === box);
    return this.rows[row][index + (key === "ArrowLeft" ? -1 : 1)]?.box;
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
