// A scene is all that follows from the state. Every part of the page takes its numbers from it.
import { loadSeries, loadView } from "./data.js";
import { Functions } from "./functions.js";
import { fitRange } from "./range.js";
import { findMatches } from "./search.js";
import { remember } from "./state.js";
import { weigh, weightsAt } from "./weigh.js";

class Scene {
  get functions() {
    return remember("functions", [this.weighed], () => new Functions(this.about, this.weighed));
  }

  // The function that the user chose, or else the one with the most self weight.
  get chosen() {
    const { all } = this.functions;
    const named = all.find(({ name, module }) => `${name};${module}` === this.state.function);
    return named ?? all.reduce((a, b) => (b.self[0] > a.self[0] ? b : a), all[0]);
  }
}

export async function makeScene(about, state) {
  const view = about.views.find(({ id }) => id === state.view) ?? about.views[about.firstView];
  const { range, note: rangeNote } = fitRange(about.time, state.range);
  const data = await remember(view, [], () => loadView(about.views.indexOf(view)));
  const series = range && (await remember("series", [], () => loadSeries("series")));
  const threads = state.threads && new Set(state.threads);
  const hasThread = (index) => !threads || threads.has(index);
  const weighed = remember("weighed", [data, String(range), String(state.threads)], () =>
    weigh(data, { range, series, hasThread }),
  );
  const matches = remember("matches", [state.search], () => findMatches(about, state.search));
  const whole = weightsAt(weighed, "total", 0);
  return Object.assign(new Scene(), { about, state, view, data, range, rangeNote, hasThread, weighed, whole, matches });
}
