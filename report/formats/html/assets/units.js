// Formats numbers for people to read, with the same digits as `report` prints.

// A value that is exactly halfway goes to the even digit, as with printf.
function toDecimals(value, decimals) {
  const down = Math.floor(value * 10 ** decimals);
  const goesDown = (value * 2 ** (decimals + 1)) % 2 === 1 && down % 2 === 0;
  return (goesDown ? down / 10 ** decimals : value).toFixed(decimals);
}

export function formatCount(count) {
  return count.toLocaleString("en-US", { maximumFractionDigits: 0 });
}

export function formatDuration(ns) {
  const units = ["ns", "µs", "ms", "s"];
  let step = 0;
  for (; step < 3 && Math.abs(ns) >= 999.5; step++) ns /= 1000;
  const size = Math.abs(ns);
  return `${toDecimals(ns, step ? (size < 99.95) + (size < 9.995) : 0)} ${units[step]}`;
}

export function formatShare(part, whole) {
  const percent = whole ? (100 * part) / whole : 0;
  return percent > 0 && percent < 0.05 ? "<0.1%" : `${toDecimals(percent, 1)}%`;
}

// The number that a folded line would have.
export function wholeUnits(view, amount) {
  return Math.round(amount / view.divisor);
}

export function formatAmount(view, amount) {
  if (view.isTime) return formatDuration((amount / view.divisor) * view.nsPerUnit);
  const digits = view.byPeriod ? 1 : view.divisor > 1 ? 6 : 0;
  return (amount / view.divisor).toLocaleString("en-US", { maximumFractionDigits: digits });
}

export function formatWeight(view, amount) {
  if (view.isTime) return formatAmount(view, amount);
  const time = view.nsPerUnit && amount && formatDuration((amount / view.divisor) * view.nsPerUnit);
  return `${formatAmount(view, amount)} ${view.unit}${time ? ` ≈ ${time}` : ""}`;
}
