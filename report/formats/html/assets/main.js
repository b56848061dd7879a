// Connects the controls, and shows each new state.
import { commandOf } from "./command.js";
import { DamageError, loadAbout } from "./data.js";
import { byId, make, showLegend, showTooltip } from "./dom.js";
import { showHeader } from "./header.js";
import { connectMenu, openMenu, pressActionKey, showChips } from "./menu.js";
import { describeWeights, legendOf } from "./paint.js";
import { connectPanes, paneOf, pressPaneKey, showPane, showsZoom } from "./panes.js";
import { connectRange, showRange } from "./range.js";
import { makeScene } from "./scene.js";
import { change, changeTheme, endGesture, getState, remember, watchState } from "./state.js";
import { Timeline } from "./timeline.js";
import { formatWeight, wholeUnits } from "./units.js";
import { extent } from "./weigh.js";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
let about, timeline, shownScene;

function showControls({ state, view }) {
  for (const button of byId("views").children) button.ariaPressed = button.dataset.view === view.id;
  byId("search").value = state.search;
  byId("warnings").replaceChildren(...view.warnings.map((text) => make("li", {}, text)));
  const theme = state.theme || (prefersDark.matches ? "dark" : "light");
  document.documentElement.dataset.theme = theme;
  remember("theme", [theme], () => timeline.redraw());
}

function showFigures(scene) {
  const { view, whole, matches } = scene;
  const [total, matched] = [byId("total"), byId("matched")];
  total.textContent = view.compares ? describeWeights(scene, whole) : formatWeight(view, whole[0]);
  total.dataset.value = wholeUnits(view, whole[0]);
  const found = scene.found?.weights;
  byId("search").ariaInvalid = matches === null;
  matched.textContent = matches === null ? "not a regular expression" : "";
  if (found) matched.textContent = extent(found) ? `matches ${describeWeights(scene, found)}` : "no match";
  matched.dataset.value = found ? wholeUnits(view, found[0]) : "";
  showLegend(byId("legend"), remember("legend", [scene.tree, matches], () => legendOf(scene)));
  byId("command").textContent = commandOf(scene);
}

function showFailure(error) {
  const isDamage = error instanceof DamageError;
  const damage = byId("end") ? `is damaged: ${error.message}` : "was cut short";
  byId("failure").textContent = isDamage
    ? `This file ${damage}. Get a new copy of it, or write it again with flamerec report.`
    : `The page failed: ${error.message}`;
  document.body.className = about && timeline ? "ready failed" : "failed";
  document.body.ariaBusy = false;
  if (!isDamage) reportError(error);
}

async function showState(state) {
  const scene = await makeScene(about, state);
  if (state !== getState()) return;
  shownScene = scene;
  document.body.className = "ready";
  showTooltip();
  showControls(scene);
  showChips(scene);
  timeline.show(scene);
  showRange(scene);
  showFigures(scene);
  await showPane(scene);
  if (state === getState()) document.body.ariaBusy = false;
}

function render(state) {
  document.body.ariaBusy = true;
  return showState(state).catch(showFailure);
}

// The flame chart has only one weight, so another is shown as a graph.
function chooseView(view) {
  const { pane } = getState();
  change({ view, pane: pane === "chart" && view !== about.views[about.chart?.view]?.id ? "graph" : pane });
}

function pressEscape(state) {
  const { zoom, search, focus, hide, fold } = state;
  if (zoom && showsZoom(about, state)) change({ zoom: null });
  else if (search) change({ search: "" });
  else if (focus || hide || fold) change({ focus: "", hide: null, fold: false });
  else change({ range: null });
}

// Gives whether the key is one of the frame's menu.
function pressFrameKey(key) {
  if (!shownScene) return false;
  const { shownBy } = paneOf(about, shownScene.state);
  const frame = shownBy.element.hidden ? null : shownBy.frame;
  if (key !== "m") return pressActionKey(shownScene, frame, key);
  if (frame) openMenu(shownScene, frame, shownBy.menuPlace ?? { clientX: innerWidth / 2, clientY: innerHeight / 2 });
  return true;
}

function press(event) {
  if (event.ctrlKey || event.altKey || event.metaKey || event.defaultPrevented) return;
  if (event.target === byId("search") && event.key === "Enter") paneOf(about, getState()).shownBy.focus();
  else if (event.target.matches("input:not([type=checkbox])")) return;
  else if (event.key === "/") byId("search").select();
  else if (event.key === "Escape") pressEscape(getState());
  else if (event.target.matches("select")) return; // Its letters pick an option.
  else if (about.views[event.key - 1]) chooseView(about.views[event.key - 1].id);
  else if (!pressPaneKey(about, event.key) && !pressFrameKey(event.key)) return;
  event.preventDefault();
}

function connectControls() {
  for (const { id, title, purpose } of about.views) {
    const button = make("button", { title: purpose, onclick: () => chooseView(id) }, title);
    button.dataset.view = id;
    byId("views").append(button);
  }
  connectPanes(about);
  connectRange();
  connectMenu();
  byId("search").oninput = ({ target }) => change({ search: target.value, function: "" }, "search");
  byId("theme").onclick = () => changeTheme(document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  prefersDark.onchange = () => change({});
  addEventListener("keydown", press);
  // What is typed into a box is one step, up to Enter or leaving it. From and To count as one box.
  addEventListener("keyup", ({ key }) => key === "Enter" && endGesture());
  addEventListener("focusout", ({ target, relatedTarget }) => {
    if (![target, relatedTarget].every((box) => byId("bounds").contains(box))) endGesture();
  });
}

async function start() {
  if (!globalThis.DecompressionStream) throw new Error("this browser is too old for it, as it lacks DecompressionStream.");
  about = await loadAbout();
  timeline = await Timeline.load(about);
  showHeader(about);
  connectControls();
  await watchState(render);
  performance.mark("painted");
}

document.body.className = "started";
await start().catch(showFailure);
