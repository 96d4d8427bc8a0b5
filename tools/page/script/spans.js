// The arithmetic of calls and samples in time. A range takes the part of each that lies inside it.
import { roundStep } from "./format.js";
import { zeros } from "./tree.js";

// As in spans.h.
export const MERGED = 1;
export const UNFINISHED = 2;
export const BEGAN_EARLIER = 4;
export const LEFT = 8;
export const POINT = 16;
export const WAITING = 32;

const NOT_WHOLE = UNFINISHED | BEGAN_EARLIER | LEFT;
const SHORTEST_RANGE = 20;

/** If there is none, it ends no later than it starts. @param {TimeRange} a @param {TimeRange} b */
export const overlapOf = (a, b) => ({ from: Math.max(a.from, b.from), to: Math.min(a.to, b.to) });

/** The parts of `range` outside `known`. @param {TimeRange} range @param {TimeRange} known */
export function lostParts(range, known) {
  const outside = [{ from: 0, to: known.from }, { from: Math.max(known.from, known.to), to: Infinity }];
  return outside.map((part) => overlapOf(part, range)).filter(({ from, to }) => from < to);
}

/** @param {PackedSpans} packed @param {boolean} areCalls @returns {Spans} */
export function unpackSpans({ nodes, rows, threads }, areCalls) {
  const [start, end, value] = [0, 1, 2].map(() => new Float64Array(rows.node.length));
  const depth = nodes.parent.map(() => -1);
  const tracks = threads.thread.map((thread, i) => ({
    thread, first: threads.end[i - 1] ?? 0, last: threads.end[i],
    known: { from: threads.known_from[i], to: isNaN(threads.known_until[i]) ? Infinity : threads.known_until[i] },
  }));

  for (let node = 1; node < depth.length; node++) depth[node] = depth[nodes.parent[node]] + 1;
  for (let row = 0, time = 0; row < end.length; row++) {
    end[row] = time += rows.advance[row];
    start[row] = time - rows.length[row];
    value[row] = rows.length[row] + rows.rest[row];
  }
  return {
    ...nodes, areCalls, depth, start, end, value, tracks: tracks.filter((track) => track.last > track.first),
    known: tracks.reduce((common, { known }) => overlapOf(common, known), { from: 0, to: Infinity }),
    node: rows.node, flags: rows.flags, count: rows.count, text: rows.text,
  };
}

/** From 0 to 1. @param {Spans} spans @param {number} row @param {TimeRange} range */
function partInside({ start, end }, row, { from, to }) {
  if (start[row] >= from && end[row] <= to) return 1;
  if (end[row] <= from || start[row] >= to) return 0;
  return (Math.min(end[row], to) - Math.max(start[row], from)) / (end[row] - start[row]);
}

/** The own cost of each node. It is an estimate if the range cuts a sum of several.
 * @param {Spans} spans @param {TimeRange} range */
export function costsInRange(spans, range) {
  const [own, before, count, waiting] = [0, 1, 2, 3].map(() => zeros(spans.parent.length));
  let isEstimate = false;

  for (let row = 0; row < spans.node.length; row++) {
    const part = partInside(spans, row, range);
    const node = spans.node[row];
    const isMerged = (spans.flags[row] & MERGED) !== 0;

    if (part === 0) continue;
    isEstimate ||= isMerged && part < 1;
    own[node] += part * spans.value[row];
    count[node] += isMerged ? part * spans.count[row] : spans.count[row];
    if (spans.flags[row] & WAITING) waiting[node] += part * spans.value[row];
    if (spans.areCalls) own[spans.parent[node]] -= part * spans.value[row];
  }
  return { own: spans.areCalls ? own.map((ns) => Math.max(ns, 0)) : own, before, count, waiting, isEstimate };
}

/** How long a thread was busy in `range`, and the label with the most own time there.
 * @param {Spans} spans @param {Track} track @param {TimeRange} range */
export function mostlyIn(spans, track, range) {
  /** @type {Map<number, number>} */
  const byLabel = new Map();
  const byNode = new Float64Array(spans.parent.length);
  const best = { busy: 0, label: -1, own: 0 };

  for (let row = track.first; row < track.last; row++) {
    const ns = partInside(spans, row, range) * spans.value[row];

    byNode[spans.node[row]] += ns;
    if (spans.areCalls) byNode[spans.parent[spans.node[row]]] -= ns;
  }
  for (let node = 1; node < byNode.length; node++) {
    if (byNode[node] <= 0) continue;

    const label = spans.label[node];
    const own = (byLabel.get(label) ?? 0) + byNode[node];

    byLabel.set(label, own);
    best.busy += byNode[node];
    if (own > best.own) Object.assign(best, { label, own });
  }
  return best;
}

/** The least of the `sorted` that `percent` of them do not exceed.
 * @param {ArrayLike<number>} sorted @param {number} percent */
export const percentile = (sorted, percent) => sorted[Math.max(Math.ceil((sorted.length * percent) / 100) - 1, 0)] ?? NaN;

/** How many levels hold all rows of `track` but the deepest, which have less than 1 - `share` of its time.
 * @param {Spans} spans @param {Track} track @param {number} share */
export function depthFor(spans, track, share) {
  /** @type {number[]} */
  const times = [];

  for (let row = track.first; row < track.last; row++) {
    const depth = spans.depth[spans.node[row]];

    times[depth] = (times[depth] ?? 0) + spans.value[row];
  }
  for (let spare = (1 - share) * times.reduce((sum, ns) => sum + ns, 0); spare > (times.at(-1) ?? 0) && times.length > 1;)
    spare -= times.pop() ?? 0;
  return times.length;
}

/** The figures of each site, from the calls that touch `range`. Only total and self are cut to it.
 * @param {Spans} calls @param {TimeRange} range @param {number} size how many sites there are */
export function sitesInRange(calls, range, size) {
  const costs = costsInRange(calls, range);
  const [count, total, self, merged] = [0, 1, 2, 3].map(() => zeros(size));
  /** @type {number[][]} */
  const lists = [];

  for (let node = 1; node < calls.parent.length; node++) {
    self[calls.label[node]] += costs.own[node];
    count[calls.label[node]] += costs.count[node];
  }
  for (let row = 0; row < calls.node.length; row++) {
    const part = partInside(calls, row, range);
    const site = calls.label[calls.node[row]];

    if (part === 0) continue;
    total[site] += part * calls.value[row];
    merged[site] |= calls.flags[row] & MERGED;
    if (!(calls.flags[row] & (NOT_WHOLE | POINT | MERGED))) (lists[site] ??= []).push(calls.value[row]);
  }

  // Calls that are only in a sum are shorter than the others, so of those only the longest is sure.
  const sorted = count.map((_, site) => Float64Array.from(lists[site] ?? []).sort());
  const durations = sorted.map((list, site) => (merged[site] ? list.subarray(0, 0) : list));
  const [min, p50, p90, p99] = [0, 50, 90, 99].map((percent) => durations.map((list) => percentile(list, percent)));
  const mean = durations.map((list) => list.reduce((sum, ns) => sum + ns, 0) / list.length);
  const max = sorted.map((list) => percentile(list, 100));

  return { count, total, self, mean, min, p50, p90, p99, max, durations, isEstimate: costs.isEstimate };
}

/** Bars whose edges are 1, 2 and 5 times a power of ten. @param {Float64Array} sorted */
export function barsOf(sorted) {
  /** @type {Bar[]} */
  const bars = [];
  let from = sorted[0] < 1 ? 0 : 1;

  while (roundStep(from + 0.5) <= sorted[0]) from = roundStep(from + 0.5);
  for (let next = 0; next < sorted.length; from = bars[bars.length - 1].below) {
    const bar = { from, below: roundStep(from * 1.5), count: 0 };

    for (; sorted[next] < bar.below; next++) bar.count++;
    bars.push(bar);
  }
  return bars;
}

/** The row of the longest whole call of `site` that touches `range`, or -1.
 * @param {Spans} calls @param {number} site @param {TimeRange} range */
export function slowestCall(calls, site, range) {
  let slowest = -1;

  for (let row = 0; row < calls.node.length; row++) {
    if (calls.label[calls.node[row]] !== site || calls.flags[row] & (NOT_WHOLE | MERGED | POINT)) continue;
    if (partInside(calls, row, range) > 0 && (slowest < 0 || calls.value[row] > calls.value[slowest])) slowest = row;
  }
  return slowest;
}

/** The row that starts next after `row`, or next before it; or -1. With no row, from `time` on.
 * @param {Spans} spans @param {{row: number, time: number}} origin @param {1 | -1} direction
 * @param {(row: number) => boolean} accepts */
export function nextSpan(spans, origin, direction, accepts) {
  const time = spans.start[origin.row] ?? origin.time;
  let best = -1;

  // Of two that start together the outer one is first, and its row is the later.
  for (let row = 0; row < spans.node.length; row++) {
    const fromOrigin = spans.start[row] - time || (origin.row < 0 ? direction : origin.row - row);
    const fromBest = best < 0 ? -direction : spans.start[row] - spans.start[best] || best - row;

    if (direction * fromOrigin > 0 && direction * fromBest < 0 && accepts(row)) best = row;
  }
  return best;
}

/** Add `height` to each bin, as far as it lies between `left` and `right`, which count in bins.
 * @param {Float64Array} bins @param {number} left @param {number} right @param {number} height */
export function cover(bins, left, right, height) {
  for (let bin = Math.max(Math.floor(left), 0); bin < right && bin < bins.length; bin++)
    bins[bin] += height * (Math.min(right, bin + 1) - Math.max(left, bin));
}

/** The stretches of equal `keys`, which go on across up to `widestGap` places that have none.
 * @param {(number | undefined)[]} keys @param {number} widestGap */
export function runsOf(keys, widestGap) {
  /** @type {{key: number, left: number, right: number}[]} */
  const runs = [];

  keys.forEach((key, place) => {
    const last = runs.at(-1);

    if (key === undefined) return;
    if (last?.key === key && place - last.right <= widestGap) last.right = place + 1;
    else runs.push({ key, left: place, right: place + 1 });
  });
  return runs;
}

/** Move `range` into the recording, keeping its length if it can.
 * @param {TimeRange} range @param {number} end of the recording @returns {TimeRange} */
export function clampRange({ from, to }, end) {
  const length = Math.min(Math.max(Math.round(to - from), SHORTEST_RANGE), end);
  const start = Math.min(Math.max(Math.round(from), 0), end - length);
  return { from: start, to: start + length };
}

/** Make `range` `factor` times as long. The time at `anchor`, from 0 to 1, stays where it is.
 * @param {TimeRange} range @param {number} factor @param {number} anchor @returns {TimeRange} */
export function scaleRange({ from, to }, factor, anchor) {
  const length = Math.max((to - from) * factor, SHORTEST_RANGE);
  const start = from + anchor * (to - from - length);
  return { from: start, to: start + length };
}
