// Holds the state, and shows it: every control calls change(), and render() does the rest.
import { readAddress, writeAddress } from "./address.js";
import { rootBox } from "./boxes.js";
import { loadAbout, loadSeries, loadView } from "./data.js";
import { byId, make, showLegend, showTooltip } from "./dom.js";
import { Flame } from "./flame.js";
import { Functions } from "./functions.js";
import { describeWeights, legendOf } from "./paint.js";
import { Table } from "./table.js";
import { Timeline } from "./timeline.js";
import { formatWeight, wholeUnits } from "./units.js";
import { extent, weigh, weighMatches, weightsAt } from "./weigh.js";

const about = await loadAbout();
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const remembered = new Map();
const timeline = new Timeline(about, about.time && (await loadSeries("lanes")), change);
const flame = new Flame((names) => change({ zoom: names.length ? names : null }));
const table = new Table(change);
let state = readAddress();

// Caches the result of `compute` under `name`, and recomputes it only when the inputs change.
function remember(name, inputs, compute) {
  const known = remembered.get(name);
  if (!known?.inputs.every((input, index) => input === inputs[index]))
    remembered.set(name, { inputs, value: compute() });
  return remembered.get(name).value;
}

function change(changes) {
  state = { ...state, ...changes };
  writeAddress(state, !("search" in changes || "theme" in changes || "threads" in changes));
  render();
}

function findMatches(pattern) {
  try {
    const expression = pattern && new RegExp(pattern);
    return expression && Uint8Array.from(about.names, (name) => expression.test(name));
  } catch {
    return null;
  }
}

function shellWord(text) {
  return /^[\w.,:/=+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function showCommand(view, range) {
  const words = ["flamerec", "collapse", ...view.flags, ...about.reshaping];
  if (range) words.push("--time", timeline.toSeconds(range).join(","));
  const tids = state.threads?.map((index) => about.threads[index]?.tid).filter(Boolean);
  if (tids?.length) words.push("--only-tid", tids.join(","));
  byId("command").textContent = view.compares ? "" : words.map(shellWord).join(" ");
}

function showControls(view) {
  for (const button of byId("views").children) button.ariaPressed = button.dataset.view === view.id;
  for (const button of byId("panes").children) button.ariaPressed = button.dataset.pane === state.pane;
  byId("search").value = state.search;
  byId("warnings").replaceChildren(...view.warnings.map((text) => make("li", {}, text)));
  const theme = state.theme || (prefersDark.matches ? "dark" : "light");
  document.documentElement.dataset.theme = theme;
  remember("theme", [theme], () => timeline.redraw());
}

function showFigures(scene) {
  const { view, weighed, whole, matches } = scene;
  const [total, matched] = [byId("total"), byId("matched")];
  total.textContent = view.compares ? describeWeights(scene, whole) : formatWeight(view, whole[0]);
  total.dataset.value = wholeUnits(view, whole[0]);
  const found = matches && weighMatches(weighed, about.labels, matches);
  byId("search").ariaInvalid = matches === null;
  matched.textContent = matches === null ? "not a regular expression" : "";
  if (found) matched.textContent = extent(found) ? `matches ${describeWeights(scene, found)}` : "no match";
  matched.dataset.value = found ? wholeUnits(view, found[0]) : "";
  showLegend(byId("legend"), remember("legend", [view], () => legendOf(scene)));
}

function showPane(scene) {
  const { view, weighed, whole } = scene;
  const isEmpty = !extent(whole);
  byId("empty").hidden = !isEmpty;
  byId("empty").textContent = `${view.title} has nothing for these threads in this range.`;
  byId("graph").hidden = isEmpty || state.pane === "functions";
  byId("functions").hidden = isEmpty || state.pane !== "functions";
  if (isEmpty) return;
  if (state.pane === "functions") {
    const focused = document.activeElement.id;
    table.show(scene, remember("functions", [weighed], () => new Functions(about, weighed)), state);
    byId(focused)?.focus();
    return;
  }
  const inverted = state.pane === "inverted";
  flame.show(scene, remember("root", [weighed, inverted], () => rootBox(about, weighed, inverted)), state.zoom ?? []);
}

async function render() {
  const wanted = state;
  document.body.ariaBusy = true;
  const view = about.views.find(({ id }) => id === state.view) ?? about.views[about.firstView];
  const range = timeline.toBuckets(state.range);
  const data = await remember(view, [], () => loadView(about.views.indexOf(view)));
  const series = range && (await remember("series", [], () => loadSeries("series")));
  if (wanted !== state) return;

  const chosen = state.threads && new Set(state.threads);
  const hasThread = (index) => !chosen || chosen.has(index);
  const weighed = remember("weighed", [data, String(range), String(state.threads)], () =>
    weigh(data, { range, series, hasThread }),
  );
  const matches = remember("matches", [state.search], () => findMatches(state.search));
  const scene = { about, view, weighed, matches, whole: weightsAt(weighed, "total", 0) };
  showTooltip();
  showControls(view);
  timeline.show(range, hasThread, Boolean(chosen));
  showFigures(scene);
  showCommand(view, range);
  showPane(scene);
  document.body.ariaBusy = false;
}

// A zoom is a path through the tree, and the same path means nothing once the tree is inverted.
function choosePane(pane) {
  change({ pane, zoom: pane === "inverted" || state.pane === "inverted" ? null : state.zoom });
}

function press(event) {
  if (event.ctrlKey || event.altKey || event.metaKey) return;
  const typing = event.target.matches("input:not([type=checkbox])");
  if (typing && event.key === "Enter" && event.target === byId("search")) byId("flame").focus();
  if (typing) return;
  if (event.key === "/") byId("search").select();
  else if (event.key === "i") choosePane(state.pane === "inverted" ? "graph" : "inverted");
  else if (event.key === "f") choosePane(state.pane === "functions" ? "graph" : "functions");
  else if (about.views[event.key - 1]) change({ view: about.views[event.key - 1].id });
  else if (event.key !== "Escape") return;
  else if (state.zoom) change({ zoom: null });
  else change(state.search ? { search: "" } : { range: null });
  event.preventDefault();
}

function showAbout() {
  document.title = `${about.title} – flamerec`;
  byId("title").textContent = byId("title").title = about.title;
  byId("subtitle").textContent = about.subtitle;
  for (const [key, value] of about.facts) byId("facts").append(make("dt", {}, key), make("dd", {}, value));
  byId("about-toggle").onclick = ({ target }) => {
    target.ariaExpanded = byId("about").hidden;
    byId("about").hidden = !byId("about").hidden;
  };
}

function connectControls() {
  for (const { id, title, purpose } of about.views) {
    const button = make("button", { title: purpose, onclick: () => change({ view: id }) }, title);
    button.dataset.view = id;
    byId("views").append(button);
  }
  for (const button of byId("panes").children) button.onclick = () => choosePane(button.dataset.pane);
  byId("search").oninput = ({ target }) => change({ search: target.value });
  byId("theme").onclick = () => change({ theme: document.documentElement.dataset.theme === "dark" ? "light" : "dark" });
  prefersDark.onchange = () => change({});
  addEventListener("keydown", press);
  addEventListener("hashchange", () => change(readAddress()));
}

showAbout();
connectControls();
await render();
performance.mark("painted");
