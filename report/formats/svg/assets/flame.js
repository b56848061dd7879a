// Hover, zoom and search for the SVG flame graph. Names are only ever read and written as text.
"use strict";
(() => {
  const svg = document.documentElement;
  const byId = (id) => document.getElementById(id);
  const graph = byId("frames");
  const setting = (name) => Number(graph.dataset[name]);
  const [left, width, charWidth, padding] = ["left", "width", "char", "pad"].map(setting);

  // In document order: a frame comes before its callees, and after all that is to its left.
  const frames = new Map();
  for (const group of graph.children) {
    const [title, rect, label] = group.children;
    const [name, ...details] = title.textContent.split("\n");
    const [depth, start, weight] = group.dataset.at.split(" ").map(Number);
    frames.set(group, { group, rect, label, name, details, depth, start, weight });
    title.remove(); // or the browser would show its own tip over ours
  }
  const root = frames.get(graph.firstElementChild);
  let focus = root;
  let pattern = null;

  // With the digits that `report` prints: printf takes 6.25 down to the even digit, and toFixed up.
  function percent(part, whole) {
    const exact = (100 * part) / whole;
    if (exact > 0 && exact < 0.05) return "<0.1%";
    return `${(exact % 1 === 0.25 ? exact - 0.05 : exact).toFixed(1)}%`;
  }

  const spans = (outer, inner) =>
    outer.depth <= inner.depth &&
    outer.start <= inner.start &&
    inner.start + inner.weight <= outer.start + outer.weight;

  function fitted(name, pixels) {
    const room = Math.floor((pixels - 2 * padding) / charWidth);
    if (room < 3) return "";
    const characters = [...name];
    return characters.length <= room ? name : `${characters.slice(0, room - 1).join("")}\u2026`;
  }

  function place(frame, x, pixels) {
    frame.rect.setAttribute("x", x);
    frame.rect.setAttribute("width", pixels > 3 ? pixels - 0.5 : pixels);
    frame.label.setAttribute("x", x + padding);
    frame.label.textContent = fitted(frame.name, pixels);
  }

  function zoom(target) {
    focus = target;
    const scale = width / focus.weight;
    for (const frame of frames.values()) {
      const inside = spans(focus, frame);
      const above = !inside && spans(frame, focus);
      frame.group.classList.toggle("hidden", !inside && !above);
      frame.group.classList.toggle("above", above);
      if (inside) place(frame, left + (frame.start - focus.start) * scale, frame.weight * scale);
      else if (above) place(frame, left, width);
    }
    byId("reset").classList.toggle("hidden", focus === root);
    highlight();
  }

  function highlight() {
    let matched = 0;
    let countedTo = 0; // a match inside another is counted once
    for (const frame of frames.values()) {
      const match = pattern !== null && frame !== root && pattern.test(frame.name);
      frame.group.classList.toggle("match", match);
      if (match && frame.start >= countedTo) {
        matched += frame.weight;
        countedTo = frame.start + frame.weight;
      }
    }
    graph.classList.toggle("searching", pattern !== null);
    // Frames too narrow to draw are not in the file, and may match too.
    const bound = setting("omitted") && matched < root.weight ? "at least " : "";
    byId("search").textContent = pattern ? "Clear search" : "Search";
    byId("matched").textContent = pattern
      ? `Matched ${bound}${percent(matched, root.weight)} of all`
      : "";
  }

  // Text that is a part of some name, as "operator(" or "[no stack]" may be, means itself.
  function parsePattern(text) {
    const flags = text === text.toLowerCase() ? "i" : "";
    const literal = new RegExp(text.replace(/[^\w\s]/g, "\\$&"), flags);
    if ([...frames.values()].some(({ name }) => literal.test(name))) return literal;
    try {
      return new RegExp(text, flags);
    } catch {
      return literal;
    }
  }

  function search(text) {
    pattern = text ? parsePattern(text) : null;
    highlight();
  }

  function ask() {
    const text = prompt("Highlight the functions that match this regular expression:");
    if (text !== null) search(text);
  }

  function tipLines(frame) {
    const room = Math.min(120, Math.floor(width / charWidth) - 4);
    const lines = (frame.name.match(new RegExp(`.{1,${room}}`, "gu")) || []).slice(0, 8);
    lines.push(...frame.details);
    if (focus !== root && frame !== focus && spans(focus, frame))
      lines.push(`${percent(frame.weight, focus.weight)} of the zoomed frame`);
    return lines;
  }

  function showTip(event) {
    const tip = byId("tip");
    const frame = frames.get(event.target.parentNode);
    tip.classList.toggle("shown", Boolean(frame));
    if (!frame) return;
    const [box, text] = tip.children;
    const rows = tipLines(frame).map((line) => {
      const row = document.createElementNS(svg.namespaceURI, "tspan");
      row.setAttribute("x", 6);
      row.setAttribute("dy", 15);
      row.textContent = line;
      return row;
    });
    text.replaceChildren(...rows);
    const size = { width: text.getBBox().width + 12, height: 15 * rows.length + 8 };
    box.setAttribute("width", size.width);
    box.setAttribute("height", size.height);
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(
      svg.getScreenCTM().inverse(),
    );
    const x = Math.max(0, Math.min(at.x + 12, left + width - size.width));
    const y = at.y > size.height + 12 ? at.y - size.height - 12 : at.y + 20;
    tip.setAttribute("transform", `translate(${x} ${y})`);
  }

  svg.addEventListener("mousemove", showTip);
  svg.addEventListener("mouseleave", showTip);
  graph.addEventListener("click", (event) => zoom(frames.get(event.target.parentNode) || root));
  byId("reset").addEventListener("click", () => zoom(root));
  byId("search").addEventListener("click", () => (pattern ? search("") : ask()));
  window.addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      pattern = null;
      zoom(root);
    } else if (event.key === "/" || (event.key === "f" && (event.ctrlKey || event.metaKey))) {
      event.preventDefault();
      ask();
    }
  });
  svg.classList.add("live");
  // A graph much taller than the window would open on its thinnest spires.
  if (window === window.top && root.rect.getBoundingClientRect().top > 1.5 * window.innerHeight)
    root.rect.scrollIntoView({ block: "end" });
})();
