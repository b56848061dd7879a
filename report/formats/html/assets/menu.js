// What can be done with a frame, by its menu or by a key, and the chips that undo it. A frame is
// a label and the name under which it is shown.
import { byId, make } from "./dom.js";
import { isCode } from "./reshape.js";
import { change, changePane } from "./state.js";

export function frameOf({ about }, label, name = about.names[about.labels.name[label]]) {
  return { label, name };
}

// The flags reshape each side of a comparison before the two are scaled and judged, and a second
// --focus widens the first. The page could give the numbers of neither.
function whyNotReshape({ view }, flag) {
  return view.compares && `To reshape a comparison, write it with ${flag}.`;
}

function whyNotCode({ about }, frame) {
  return !(frame && isCode(about, frame.label)) && "This is not a function.";
}

function changeShape(state, changes, keepsStep) {
  const zoom = state.zoom?.filter((name, depth, all) => !depth || keepsStep(name, all[depth - 1], depth));
  change({ ...changes, zoom: zoom ?? null });
}

// The flame chart has a weight of its own, which the function takes along.
function showFunction({ functions, state, view }, { label }, pane) {
  changePane(pane, { function: functions.ofLabel(label).id, view: state.pane === "chart" ? view.id : state.view });
}

// whyNot() gives the reason why an action does not apply, if there is one.
const ACTIONS = [
  {
    key: "o",
    title: "Focus on it",
    whyNot: (scene, frame) =>
      whyNotCode(scene, frame) ||
      whyNotReshape(scene, "--focus") ||
      (scene.about.written.isFocused && "This page was written with --focus."),
    run: (scene, { name }) => change({ focus: name, zoom: null }),
  },
  {
    key: "h",
    title: "Hide it",
    whyNot: (scene, frame) => whyNotCode(scene, frame) || whyNotReshape(scene, "--hide"),
    run: ({ state }, { name }) => changeShape(state, { hide: [...(state.hide ?? []), name] }, (step) => step !== name),
  },
  {
    key: "r",
    title: "Fold recursion",
    isOn: ({ state }) => state.fold,
    whyNot: (scene) =>
      whyNotReshape(scene, "--fold-recursion") ||
      (scene.about.written.isFolded && "This page was written with --fold-recursion."),
    run: ({ state }) => changeShape(state, { fold: !state.fold }, (step, above, depth) => depth < 2 || step !== above),
  },
  {
    key: "t",
    title: "Callers and callees",
    whyNot: ({ functions }, frame) => !(frame && functions.ofLabel(frame.label)) && "This is not a function.",
    run: (scene, frame) => showFunction(scene, frame, "functions"),
  },
  {
    key: "l",
    title: "Source lines",
    whyNot: ({ about, functions }, frame) =>
      (!(frame && functions.ofLabel(frame.label)) && "This is not a function.") ||
      (!about.hasLines && "This page has no source lines."),
    run: (scene, frame) => showFunction(scene, frame, "source"),
  },
];

let menuOpener = null;

function closeMenu() {
  const hadFocus = byId("menu").contains(document.activeElement);
  byId("menu").hidden = true;
  if (hadFocus) menuOpener.focus({ preventScroll: true });
}

// Gives whether the key is an action's. `frame` may be null.
export function pressActionKey(scene, frame, key) {
  const action = ACTIONS.find((candidate) => candidate.key === key);
  if (!action) return false;
  closeMenu();
  const reason = action.whyNot(scene, frame);
  if (reason) byId("status").textContent = reason;
  else action.run(scene, frame);
  return true;
}

function menuItem(scene, frame, { key, title, isOn, whyNot }) {
  const reason = whyNot(scene, frame);
  const text = isOn?.(scene) ? `${title} ✓` : title;
  const item = make("button", { role: "menuitem", title: reason || "", tabIndex: -1 }, text, make("kbd", {}, key));
  item.ariaDisabled = Boolean(reason);
  item.onclick = () => pressActionKey(scene, frame, key);
  return item;
}

function pressInMenu(event, scene, frame) {
  const items = [...byId("menu").querySelectorAll("button")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  event.stopPropagation();
  if (event.ctrlKey || event.altKey || event.metaKey) return;
  if (step) items.at((items.indexOf(event.target) + step) % items.length).focus();
  else if (event.key === "Escape" || event.key === "Tab") closeMenu();
  else if (!pressActionKey(scene, frame, event.key)) return;
  event.preventDefault();
}

// Opens the menu at a point of the window, such as that of a mouse event.
export function openMenu(scene, frame, { clientX, clientY }) {
  const menu = byId("menu");
  if (!menu.contains(document.activeElement)) menuOpener = document.activeElement;
  const items = ACTIONS.map((action) => menuItem(scene, frame, action));
  menu.replaceChildren(make("div", { className: "clip" }, frame.name), ...items);
  menu.hidden = false;
  menu.style.left = "0";
  menu.style.top = `${Math.max(0, Math.min(clientY, innerHeight - menu.offsetHeight))}px`;
  menu.style.left = `${Math.max(0, Math.min(clientX, innerWidth - menu.offsetWidth - 4))}px`;
  menu.onkeydown = (event) => pressInMenu(event, scene, frame);
  items[0].focus();
}

export function below(element) {
  const { left, bottom } = element.getBoundingClientRect();
  return { clientX: left, clientY: bottom };
}

// A button for the same menu, since a touch screen has no right click.
export function menuButton(scene, frame) {
  const button = make("button", { className: "actions", ariaHasPopup: "menu" }, "Focus, hide…");
  button.onclick = () => openMenu(scene, frame, below(button));
  return button;
}

export function connectMenu() {
  const menu = byId("menu");
  addEventListener("pointerdown", ({ target }) => menu.contains(target) || closeMenu(), { capture: true });
  addEventListener("popstate", closeMenu);
}

export function showChips({ state }) {
  const chip = (text, changes) => {
    const button = make("button", { className: "chip", title: `Undo: ${text}` }, make("span", { className: "clip" }, text));
    button.onclick = () => change({ ...changes, zoom: null });
    return button;
  };
  const others = (name) => (state.hide.length > 1 ? state.hide.filter((other) => other !== name) : null);
  const chips = [
    state.focus && chip(`Focus on ${state.focus}`, { focus: "" }),
    ...(state.hide ?? []).map((name) => chip(`Hide ${name}`, { hide: others(name) })),
    state.fold && chip("Fold recursion", { fold: false }),
  ];
  const hadFocus = byId("chips").contains(document.activeElement);
  byId("chips").replaceChildren(...chips.filter(Boolean));
  if (hadFocus) (byId("chips").firstChild ?? byId("search")).focus();
}
