// What the user has chosen, and its history. Every control calls change(), and the listener shows
// the result. The fields are listed in address.js.
import { addressOf, readAddress } from "./address.js";

const remembered = new Map();
let currentState = readAddress(location.hash);
let lastGesture = null;
let stateListener = null;

// Our entries in the history hold a mark, which tells them from an address that was typed.
function writeHistory(isStep) {
  try {
    history[isStep ? "pushState" : "replaceState"]("visited", "", addressOf(currentState));
  } catch {
    // A sandboxed preview has no history, and the page works without it.
  }
}

// Each change is a step that Back undoes. Changes in a row that name the same `gesture`, such as
// the letters of one search, make a single step.
export function change(changes, gesture = null) {
  const before = addressOf(currentState);
  currentState = { ...currentState, ...changes };
  if (addressOf(currentState) !== before) {
    writeHistory(!gesture || gesture !== lastGesture);
    lastGesture = gesture;
  } else if (gesture !== lastGesture) {
    lastGesture = null;
  }
  stateListener(currentState);
}

// The next change is a step of its own, whatever its gesture.
export function endGesture() {
  lastGesture = null;
}

// A zoom is a path through the tree, and the same path means nothing once the tree is inverted.
export function changePane(pane, changes = {}) {
  const turns = (pane === "inverted") !== (currentState.pane === "inverted");
  change({ ...changes, pane, zoom: turns ? null : currentState.zoom });
}

// The theme is in the address, so that it survives a reload, but it is no step.
export function changeTheme(theme) {
  currentState = { ...currentState, theme };
  writeHistory(false);
  stateListener(currentState);
}

function followHistory(event) {
  const found = readAddress(location.hash);
  currentState = { ...found, theme: event.state ? currentState.theme : found.theme || currentState.theme };
  lastGesture = null;
  writeHistory(false);
  stateListener(currentState);
}

export function getState() {
  return currentState;
}

// Calls `listener` with the state now, and after every change. Gives the first call's result.
export function watchState(listener) {
  stateListener = listener;
  writeHistory(false);
  addEventListener("popstate", followHistory);
  return listener(currentState);
}

// Caches the result of `compute` under `name`, and recomputes it only when the inputs change.
export function remember(name, inputs, compute) {
  const known = remembered.get(name);
  if (!known?.inputs.every((input, index) => input === inputs[index]))
    remembered.set(name, { inputs, value: compute() });
  return remembered.get(name).value;
}
