// A scene is all that follows from the state. Every part of the page takes its numbers from it.
import { loadSeries, loadView } from "./data.js";
import { Functions } from "./functions.js";
import { addVerdicts, listFunctions } from "./listing.js";
import { fitRange } from "./range.js";
import { reshape } from "./reshape.js";
import { findMatches, locateMatches } from "./search.js";
import { remember } from "./state.js";
import { weigh, weightsAt } from "./weigh.js";

// What only some panes need is computed when it is first asked for.
class Scene {
  get functions() {
    return remember("functions", [this.weighed], () => {
      const functions = new Functions(this.about, this.weighed);
      if (this.view.compares) addVerdicts(this.view, functions);
      return functions;
    });
  }

  // The rows of the table of functions.
  get listed() {
    return remember("listed", [this.weighed, this.matches, this.state.sort, this.state.only], () => listFunctions(this));
  }

  // The function that the user chose, if it has any weight here.
  get asked() {
    return this.functions.all.find(({ id }) => id === this.state.function);
  }

  get chosen() {
    return this.asked ?? this.listed[0];
  }

  // Says why another function is shown than the one that the user chose, or is "".
  get absence() {
    const [name] = this.state.function.split(";");
    return name && !this.asked ? `${name} has no weight in what is chosen, so another function is shown.` : "";
  }
}

// An address may be from another page, and hold choices that this one does not offer (menu.js).
function keepOffered(about, state) {
  if (about.views[0].compares) return { ...state, threads: null, focus: "", hide: null, fold: false };
  return about.written.isFocused ? { ...state, focus: "" } : state;
}

export async function makeScene(about, asked) {
  const state = keepOffered(about, asked);
  const chartView = state.pane === "chart" ? about.views[about.chart?.view] : undefined;
  const view = chartView ?? about.views.find(({ id }) => id === state.view) ?? about.views[about.firstView];
  const { range, note: rangeNote } = fitRange(about.time, state.range);
  const data = await remember(view, [], () => loadView(about.views.indexOf(view)));
  const series = range && (await remember("series", [], () => loadSeries("series")));
  const threads = state.threads && new Set(state.threads);
  const hasThread = (index) => !threads || threads.has(index);
  const shape = remember("shape", [data, state.focus, state.hide?.join(";"), state.fold], () =>
    reshape(about, data.tree, state),
  );
  const weighed = remember("weighed", [shape, String(range), String(state.threads)], () =>
    weigh(data, { range, series, hasThread }, shape),
  );
  const whole = weightsAt(weighed, "total", 0);
  const matches = remember("matches", [state.search], () => findMatches(about, state.search));
  const found = matches && remember("found", [weighed, matches], () => locateMatches(weighed, matches));
  const selection = { view, range, rangeNote, hasThread };
  return Object.assign(new Scene(), { about, state, data, weighed, whole, matches, found }, selection, shape);
}
