// The command that gives the page's numbers for what is chosen.
import { toSeconds } from "./range.js";

function shellWord(text) {
  return /^[\w.,:/=+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

export function commandOf({ about, state, view, range }) {
  const words = ["flamerec", "collapse", ...view.flags, ...about.reshaping];
  if (range) words.push("--time", toSeconds(about.time, range).join(","));
  const tids = state.threads?.map((index) => about.threads[index]?.tid).filter(Boolean);
  if (tids?.length) words.push("--only-tid", tids.join(","));
  return view.compares ? "" : words.map(shellWord).join(" ");
}
