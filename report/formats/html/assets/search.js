// Finds the names that a search matches.

export function findMatches(about, pattern) {
  try {
    const expression = pattern && new RegExp(pattern);
    return expression && Uint8Array.from(about.names, (name) => expression.test(name));
  } catch {
    return null;
  }
}
