// The top of the page: what was recorded, which part of it the page holds, and what stands out.
import { addressOf, readAddress } from "./address.js";
import { byId, make, revealPane } from "./dom.js";
import { escapePattern } from "./search.js";
import { change, getState } from "./state.js";

// A finding is about the whole page, so its link clears every other choice.
function findingItem({ heading, text, link: { highlight, ...fields } }) {
  const state = { ...readAddress(""), ...fields, search: highlight ? `^${escapePattern(highlight)}$` : "" };
  const anchor = make("a", { href: addressOf(state), title: text }, make("b", {}, heading), text);
  anchor.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    change({ ...state, theme: getState().theme });
    revealPane();
  };
  return make("li", {}, anchor);
}

function connectToggle(button, part) {
  button.onclick = () => {
    button.ariaExpanded = part.hidden;
    part.hidden = !part.hidden;
  };
}

function showLine(id, ...contents) {
  byId(id).hidden = false;
  byId(id).append(...contents);
}

function showFacts(id, facts) {
  byId(id).hidden = !facts.length;
  for (const [key, value] of facts) byId(id).append(make("dt", {}, key), make("dd", {}, value));
}

export function showHeader(about) {
  const { title, subtitle, written, baseTitle, trust, findings } = about;
  document.title = `${title} – flamerec`;
  byId("title").textContent = byId("title").title = title;
  byId("subtitle").textContent = subtitle;
  if (baseTitle) showLine("base", "The base ran ", make("code", { title: baseTitle }, baseTitle));
  if (written.selection)
    showLine("scope", written.isPart ? "Only a part of the recording: " : "Written with ", make("code", {}, written.selection));
  showFacts("facts", trust ? [["trust", trust], ...about.facts] : about.facts);
  showFacts("base-facts", about.baseFacts?.map(([key, value]) => [`base's ${key}`, value]) ?? []);
  byId("findings").append(...findings.map(findingItem));
  byId("findings").hidden = byId("findings-toggle").hidden = !findings.length;
  connectToggle(byId("findings-toggle"), byId("findings"));
  connectToggle(byId("about-toggle"), byId("about"));
}
