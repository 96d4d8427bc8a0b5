// Which of a comparison's changes are worth a sentence.

const LEAST_NOTABLE_CHANGE = 0.01; // of the largest value in the table

/** The totals, and the largest of those over the limit, of those that surely grew, of those that surely shrank, and of all.
 * @param {Changes["rows"]} rows @param {number} first the rows before it are totals */
export function notableChanges({ before, after, noise, over }, first) {
  /** @param {number} row */
  const change = (row) => after[row] - before[row];
  /** @param {number} a @param {number} b */
  const bySize = (a, b) => Math.abs(change(b)) - Math.abs(change(a));
  const least = LEAST_NOTABLE_CHANGE * before.reduce((most, _, row) => Math.max(most, before[row] || 0, after[row] || 0), 0);
  const ranked = before.map((_, row) => row).slice(first).sort(bySize);
  const large = ranked.filter((row) => Math.abs(change(row)) > least);
  const chosen = [
    ...before.slice(0, first).map((_, row) => row).filter((row) => over[row] || Math.abs(change(row)) > least),
    ranked.find((row) => over[row]),
    ...[1, -1].flatMap((sign) => large.find((row) => !noise[row] && sign * change(row) > 0) ?? []).sort(bySize),
    large.at(0),
  ];

  return [...new Set(chosen)].filter((row) => row !== undefined);
}
