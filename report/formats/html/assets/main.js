// Connects the controls, and shows each new state.
import { commandOf } from "./command.js";
import { loadAbout, loadSeries } from "./data.js";
import { byId, make, showLegend, showTooltip } from "./dom.js";
import { describeWeights, legendOf } from "./paint.js";
import { connectPanes, paneOf, pressPaneKey, showPane } from "./panes.js";
import { connectRange, showRange } from "./range.js";
import { makeScene } from "./scene.js";
import { change, changeTheme, getState, remember, watchState } from "./state.js";
import { Timeline } from "./timeline.js";
import { formatWeight, wholeUnits } from "./units.js";
import { extent, weighMatches } from "./weigh.js";

const about = await loadAbout();
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const timeline = new Timeline(about, about.time && (await loadSeries("lanes")));

function showControls({ state, view }) {
  for (const button of byId("views").children) button.ariaPressed = button.dataset.view === view.id;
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
  byId("command").textContent = commandOf(scene);
}

async function render(state) {
  document.body.ariaBusy = true;
  const scene = await makeScene(about, state);
  if (state !== getState()) return;
  showTooltip();
  showControls(scene);
  timeline.show(scene);
  showRange(scene);
  showFigures(scene);
  await showPane(scene);
  if (state === getState()) document.body.ariaBusy = false;
}

function pressEscape(state) {
  if (state.zoom) change({ zoom: null });
  else change(state.search ? { search: "" } : { range: null });
}

function press(event) {
  if (event.ctrlKey || event.altKey || event.metaKey || event.defaultPrevented) return;
  if (event.target === byId("search") && event.key === "Enter") paneOf(about, getState()).shownBy.focus();
  else if (event.target.matches("input:not([type=checkbox])")) return;
  else if (event.key === "/") byId("search").select();
  else if (event.key === "Escape") pressEscape(getState());
  else if (about.views[event.key - 1]) change({ view: about.views[event.key - 1].id });
  else if (!pressPaneKey(about, event.key)) return;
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
  connectPanes(about);
  connectRange();
  byId("search").oninput = ({ target }) => change({ search: target.value }, "search");
  byId("theme").onclick = () => changeTheme(document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  prefersDark.onchange = () => change({});
  addEventListener("keydown", press);
}

showAbout();
connectControls();
await watchState(render);
performance.mark("painted");
