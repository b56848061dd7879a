// Makes DOM elements. Text from a recording enters the page only as text nodes, never as markup.

export function byId(id) {
  return document.getElementById(id);
}

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function linkButton(text, onclick) {
  return make("button", { className: "link clip", title: text, onclick }, text);
}

export function swatch(fill) {
  const element = make("span", { className: "swatch" });
  element.style.background = fill;
  return element;
}

export function showLegend(element, items) {
  element.replaceChildren(...items.map(({ label, fill }) => make("span", {}, swatch(fill), label)));
}

// In a small window, what is above the pane can push it out of sight.
export function revealPane() {
  if (document.querySelector("main").getBoundingClientRect().top > innerHeight * 0.7) byId("timeline").scrollIntoView();
}

export function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

// Sizes a canvas for the screen's density, and gives a context that counts in CSS pixels.
export function prepareCanvas(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

export function showTooltip(pointer, lines) {
  const tip = byId("tooltip");
  tip.hidden = !lines;
  if (!lines) return;
  tip.replaceChildren(...lines.map((line) => make("div", {}, line)));
  tip.style.left = "0";
  const below = pointer.clientY + 18;
  const fits = below + tip.offsetHeight < innerHeight;
  tip.style.top = `${fits ? below : pointer.clientY - tip.offsetHeight - 8}px`;
  tip.style.left = `${Math.max(4, Math.min(pointer.clientX + 12, innerWidth - tip.offsetWidth - 8))}px`;
}
