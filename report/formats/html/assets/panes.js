// The panes, which are the ways to show a scene. One at a time fills the page's <main>.
import { Chart } from "./chart.js";
import { byId, make, revealPane } from "./dom.js";
import { Flame } from "./flame.js";
import { Source } from "./source.js";
import { changePane, getState } from "./state.js";
import { Table } from "./table.js";
import { extent } from "./weigh.js";

const flame = new Flame();
let takesFocus = false;

// `shownBy` has an `element`, show(scene), which may be async, and focus(). If it shows frames, its
// `frame` is the one that the keys of menu.js act on, and `menuPlace` is where that frame's menu opens.
// A pane's `key` switches to it and back to the first. A pane with isOffered(about) is only on the
// pages where that is true.
const PANES = [
  { id: "graph", title: "Flame graph", shownBy: flame },
  { id: "inverted", title: "Inverted", key: "i", shownBy: flame },
  { id: "chart", title: "Flame chart", key: "c", shownBy: new Chart(), isOffered: (about) => about.chart },
  { id: "functions", title: "Functions", key: "f", shownBy: new Table() },
  { id: "source", title: "Source", shownBy: new Source(), isOffered: (about) => about.hasLines },
];

function offeredPanes(about) {
  return PANES.filter(({ isOffered }) => !isOffered || isOffered(about));
}

export function paneOf(about, state) {
  return offeredPanes(about).find(({ id }) => id === state.pane) ?? PANES[0];
}

export function showsZoom(about, state) {
  return paneOf(about, state).shownBy === flame;
}

function choosePane(pane) {
  changePane(pane);
  revealPane();
}

// Gives whether the key is a pane's. That pane takes the keyboard's focus once it is shown.
export function pressPaneKey(about, key) {
  const pane = offeredPanes(about).find((candidate) => candidate.key === key);
  takesFocus = Boolean(pane);
  if (pane) choosePane(getState().pane === pane.id ? PANES[0].id : pane.id);
  return Boolean(pane);
}

export function connectPanes(about) {
  for (const { id, title } of offeredPanes(about)) {
    const button = make("button", { onclick: () => choosePane(id) }, title);
    button.dataset.pane = id;
    byId("panes").append(button);
  }
}

export async function showPane(scene) {
  const { id, shownBy } = paneOf(scene.about, scene.state);
  // The chart can be panned across a time in which nothing happened.
  const isEmpty = !extent(scene.whole) && !(id === "chart" && scene.range?.[0] < scene.range?.[1]);
  const hadFocus = takesFocus || document.querySelector("main").contains(document.activeElement);
  takesFocus = false;
  for (const button of byId("panes").children) button.ariaPressed = button.dataset.pane === id;
  for (const pane of PANES) pane.shownBy.element.hidden = isEmpty || pane.shownBy !== shownBy;
  byId("status").textContent = "";
  byId("empty").hidden = !isEmpty;
  byId("empty").textContent = `${scene.view.title} has nothing for what is chosen.`;
  if (isEmpty) return hadFocus && byId("empty").focus();
  await shownBy.show(scene);
  // The element that had the focus may now be hidden or replaced.
  if (hadFocus && !shownBy.element.contains(document.activeElement)) shownBy.focus();
}
