// Weighs a view's tree for the chosen threads and range, as `collapse` would.

// How much of a series lies in the buckets from `from` up to `to`, and how much there is in all.
export function sumSeries(all, series, [from, to]) {
  let inside = 0;
  let whole = 0;
  for (let cell = series ? all.ends[series - 1] : 0; cell < all.ends[series]; cell++) {
    const first = all.first[cell];
    const overlap = Math.min(to, first + all.span[cell]) - Math.max(from, first);
    whole += all.amount[cell] * all.span[cell];
    if (overlap > 0) inside += all.amount[cell] * overlap;
  }
  return { inside, whole };
}

function scaleToRange(amount, all, series, range) {
  const { inside, whole } = sumSeries(all, series, range);
  return whole ? (amount / whole) * inside : 0;
}

// A thread's running time in the range is shared among its samples in the range. If it has none
// there, that time has no stack.
function shareRunningTime(runTimes, selection, self) {
  return Float64Array.from(runTimes.amount, (amount, runTime) => {
    const running = scaleToRange(1, selection.series, runTimes.running[runTime], selection.range);
    const sampled = scaleToRange(1, selection.series, runTimes.sampled[runTime], selection.range);
    if (sampled) return running / sampled;
    if (runTimes.node[runTime] && selection.hasThread(runTimes.thread[runTime]))
      self[runTimes.node[runTime]] += amount * running;
    return 0;
  });
}

// Where periods vary, the selected samples are shared out by period. The rows hold their shares of
// all the samples, and this gives the factor that makes those into shares of the selected ones.
function shareByPeriod(pools, { hasThread, series, range }) {
  const all = { count: 0, period: 0 };
  const selected = { count: 0, period: 0 };
  pools.thread.forEach((thread, pool) => {
    for (const key of ["count", "period"]) {
      const amount = pools[key][pool];
      all[key] += amount;
      if (hasThread(thread)) selected[key] += range ? scaleToRange(amount, series, pools[`${key}Series`][pool], range) : amount;
    }
  });
  return selected.period ? selected.count / selected.period / (all.count / all.period) : 0;
}

function moveWeights(self, { tree, nodeOf }) {
  if (!nodeOf) return self;
  const moved = new Float64Array(tree.size);
  for (let node = 1; node < self.length; node++) if (nodeOf[node]) moved[nodeOf[node]] += self[node];
  return moved;
}

function withTotals(tree, self) {
  const total = self.slice();
  for (let node = tree.size - 1; node > 0; node--) total[tree.parent[node]] += total[node];
  return { self, total };
}

// `selection` has hasThread(index), the time series, and a `range` of buckets that is null for all
// time. A comparison cannot be filtered. Its result also has the weights before, and the variance
// of the change. The result is of the tree of `shape` (reshape.js).
export function weigh({ tree, rows, runTimes, base, pools }, selection, shape) {
  const self = new Float64Array(tree.size);
  const factors = selection.range && shareRunningTime(runTimes, selection, self);
  const byPeriod = shareByPeriod(pools, selection);
  for (let row = 0; row < rows.node.length; row++) {
    if (!selection.hasThread(rows.thread[row])) continue;
    let amount = rows.amount[row] * (rows.pooled[row] ? byPeriod : 1);
    if (selection.range) {
      amount = scaleToRange(amount, selection.series, rows.series[row], selection.range);
      if (rows.runTime[row]) amount *= factors[rows.runTime[row] - 1];
    }
    self[rows.node[row]] += amount;
  }
  const parts = base.amount.length ? [self, base.amount, base.variance] : [self];
  return { tree: shape.tree, parts: parts.map((part) => withTotals(shape.tree, moveWeights(part, shape))) };
}

// Weights are passed as short arrays: [amount], or [after, before, variance] in a comparison.
export function weightsAt(weighed, which, node) {
  return weighed.parts.map((part) => part[which][node]);
}

export function addWeights(sum, weighed, which, node) {
  for (let i = 0; i < sum.length; i++) sum[i] += weighed.parts[i][which][node];
}

export function noWeights(weighed) {
  return weighed.parts.map(() => 0);
}

// In a comparison a box is as wide as both sides together, so that what vanished still shows.
export function extent(weights) {
  return weights[0] + (weights[1] ?? 0);
}

export function extentAt({ parts }, which, node) {
  return parts[0][which][node] + (parts.length > 1 ? parts[1][which][node] : 0);
}
