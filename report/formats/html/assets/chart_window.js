// The part of the time that the flame chart shows, and the gestures that move it. It is the page's
// range, which the chart takes exactly as the state has it, and not snapped to buckets.
import { fractionAt } from "./axis.js";
import { change } from "./state.js";
import { DRAG_MIN } from "./timeline.js";

const WINDOW_MIN = 1000;
// Weighing a range can be slow, so the state follows once a gesture has paused for this many ms.
const SETTLING_TIME = 200;
const ZOOM_KEYS = { "+": 0.5, "=": 0.5, w: 0.5, "-": 2, s: 2, Backspace: 2 };
const PAN_KEYS = { a: -0.25, d: 0.25 };

export class ChartWindow {
  constructor(onMove) {
    Object.assign(this, { onMove, timer: null, isDragged: false });
  }

  // Takes the range from the state, unless a gesture has gone on from that very range.
  follow({ about: { time }, state }) {
    this.whole = [time.start, time.start + time.step * time.buckets];
    if ((this.timer || this.isDragged) && state.range === this.range) return;
    clearTimeout(this.timer);
    Object.assign(this, { timer: null, range: state.range });
    const [from, to] = state.range?.map((at) => Math.round(at * 1e9)) ?? this.whole;
    this.times = this.fit(Math.max(from, this.whole[0]), Math.min(to, this.whole[1]));
  }

  fit(from, to) {
    const [first, last] = this.whole;
    const length = Math.round(Math.min(last - first, Math.max(WINDOW_MIN, to - from)));
    const start = Math.round(Math.max(first, Math.min(last - length, (from + to - length) / 2)));
    return [start, start + length];
  }

  // Digits that would move the window by less than a pixel are left out of the address.
  tidy([from, to]) {
    const unit = 10 ** Math.max(0, Math.floor(Math.log10((to - from) / 2000)));
    return [Math.max(this.whole[0], Math.round(from / unit) * unit), Math.min(this.whole[1], Math.round(to / unit) * unit)];
  }

  // Makes a step that Back undoes.
  commit() {
    clearTimeout(this.timer);
    this.timer = null;
    this.range = String(this.times) === String(this.whole) ? null : this.tidy(this.times).map((at) => at / 1e9);
    change({ range: this.range });
  }

  goTo(from, to) {
    this.times = this.fit(from, to);
    this.commit();
  }

  moveTo(from, to) {
    this.times = this.fit(from, to);
    document.body.ariaBusy = true;
    clearTimeout(this.timer);
    this.timer = this.isDragged ? null : setTimeout(() => this.commit(), SETTLING_TIME);
    this.onMove();
  }

  // The moment at `fraction` of the width stays where it is.
  zoom(factor, fraction = 0.5) {
    const [from, to] = this.times;
    const growth = Math.max(WINDOW_MIN, (to - from) * factor) - (to - from);
    this.moveTo(from - growth * fraction, to + growth * (1 - fraction));
  }

  pan(fraction, [from, to] = this.times) {
    this.moveTo(from + (to - from) * fraction, to + (to - from) * fraction);
  }

  // Gives whether the key moves the window.
  press({ key }, fraction) {
    if (ZOOM_KEYS[key]) this.zoom(ZOOM_KEYS[key], fraction);
    else if (PAN_KEYS[key]) this.pan(PAN_KEYS[key]);
    else return false;
    return true;
  }

  // A pinch arrives as the wheel with Ctrl. The wheel alone is left to scroll through the threads.
  turnWheel(event) {
    const pixels = event.deltaMode ? 20 : 1;
    const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
    if (event.ctrlKey || event.metaKey)
      this.zoom(Math.exp(Math.max(-50, Math.min(50, event.deltaY * pixels)) / 100), fractionAt(event.currentTarget, event));
    else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
      this.pan((sideways * pixels) / event.currentTarget.clientWidth);
    else return;
    event.preventDefault();
  }

  // A drag pans. If the pointer does not move, onClick() is called instead.
  drag(start, onClick) {
    const [element, times] = [start.currentTarget, this.times];
    if (start.button) return;
    const follow = (event) => {
      this.isDragged ||= Math.abs(event.clientX - start.clientX) >= DRAG_MIN;
      if (this.isDragged) this.pan((start.clientX - event.clientX) / element.clientWidth, times);
    };
    element.setPointerCapture(start.pointerId);
    element.addEventListener("pointermove", follow);
    element.onpointerup = element.onpointercancel = (event) => {
      element.removeEventListener("pointermove", follow);
      element.onpointerup = element.onpointercancel = null;
      const { isDragged } = this;
      this.isDragged = false;
      if (isDragged) this.commit();
      else if (event.type === "pointerup") onClick(event);
    };
  }
}
