// The drawing of the timeline: an axis, and for each thread a title, its calls and its samples.
import { drawName, functionColor, theme } from "./colors.js";
import { data, functionName, functionOf, searchMatches, threadName, timed } from "./data.js";
import { drawText } from "./dom.js";
import { formatMoment, formatShare, roundStep } from "./format.js";
import { MERGED, POINT, WAITING, depthFor, lostParts, mostlyIn, overlapOf, runsOf } from "./spans.js";
import { pathTo } from "./tree.js";

export const AXIS_HEIGHT = 20;
export const LANE_HEIGHT = 18;
const TITLE_HEIGHT = 24;
const TICK_DISTANCE = 110; // at least, in pixels
const WIDE_ENOUGH = 2; // for a span to be drawn by itself
const WIDEST_BRIDGE = 4;
const WIDEST_NAMED_GAP = 30;
const BAND_GAP = 4;
const FAINTEST = 0.5;
const MOST_SAMPLE_LANES = 40;
const SHOWN_TIME = 0.98; // the deepest stacks of samples are cut, and marked

/** @typedef {{spans: Spans, track: Track, top: number, lanes: number}} Band one thread's calls or samples */
/** @typedef {{thread: number, top: number, bottom: number, bands: Band[]}} ThreadRow */
/** @typedef {{context: CanvasRenderingContext2D, width: number, range: TimeRange}} Sheet */

/** @param {Spans} spans @param {number} row */
export const laneOf = (spans, row) => (spans.areCalls ? spans.depth[spans.node[row]] : 0);

/** @param {Spans} spans @param {Track} track */
function countLanes(spans, track) {
  return spans.areCalls ? depthFor(spans, track, 1) : Math.min(depthFor(spans, track, SHOWN_TIME), MOST_SAMPLE_LANES);
}

/** @returns {ThreadRow[]} */
export function stackThreads() {
  const kinds = [timed.time, timed.samples].filter((spans) => spans !== undefined);
  const byThread = kinds.map((spans) => new Map(spans.tracks.map((track) => [track.thread, track])));
  let bottom = AXIS_HEIGHT;

  return (data.recording?.threads.tid ?? []).flatMap((_, thread) => {
    if (!byThread.some((tracks) => tracks.has(thread))) return [];

    const top = bottom;

    bottom += TITLE_HEIGHT;

    const bands = kinds.flatMap((spans, i) => {
      const track = byThread[i].get(thread);

      if (!track) return [];

      const lanes = countLanes(spans, track);
      const band = { spans, track, lanes, top: bottom };

      bottom += lanes * LANE_HEIGHT + BAND_GAP;
      return band;
    });
    return { thread, top, bottom, bands };
  });
}

/** Time whose events are lost is not idle time, so it is left out. @param {Band} band @param {TimeRange} range */
export function describeStretch({ spans, track }, range) {
  const kept = overlapOf(range, track.known);
  const length = kept.to - kept.from;
  const noun = spans.areCalls ? "calls" : "samples";

  if (length <= 0) return `the ${noun} were overwritten or lost`;

  const { busy, label, own } = mostlyIn(spans, track, kept);
  const scope = length < range.to - range.from ? " of the kept part" : "";

  if (label < 0) return `no ${noun}${scope && " in the kept part"}`;
  return `${formatShare(Math.min(busy, length), length)}${scope} ${spans.areCalls ? "in calls" : "sampled"}, ` +
    `${own > busy / 2 ? "mostly" : "most in"} ${functionName(functionOf(spans, label))} (${formatShare(own, busy)} of that)`;
}

/** @param {Sheet} sheet @param {number} top */
export function drawAxis({ context, width, range }, top) {
  const scale = width / (range.to - range.from);
  const step = roundStep(TICK_DISTANCE / scale);

  context.fillStyle = theme.card;
  context.fillRect(0, top, width, AXIS_HEIGHT);
  for (let tick = 0; tick * TICK_DISTANCE < width; tick++) {
    const time = (Math.ceil(range.from / step) + tick) * step;
    const x = Math.round((time - range.from) * scale);
    const text = formatMoment(time, step);

    context.fillStyle = theme.line;
    context.fillRect(x, top + 2, 1, AXIS_HEIGHT - 4);
    context.fillStyle = theme.quiet;
    if (x + 4 + context.measureText(text).width < width) context.fillText(text, x + 4, top + AXIS_HEIGHT / 2);
  }
}

/** Tint the `parts` of the time that lack events.
 * @param {Sheet} sheet @param {TimeRange[]} parts @param {number} top @param {number} height */
export function drawLost({ context, width, range }, parts, top, height) {
  const scale = width / (range.to - range.from);
  const text = "overwritten or lost";

  for (const { from, to } of parts) {
    const [left, length] = [(from - range.from) * scale, (to - from) * scale];

    context.fillStyle = theme.lost;
    context.fillRect(left, top, length, height);
    context.fillStyle = theme.quiet;
    if (context.measureText(text).width + 8 < length) context.fillText(text, left + 4, top + LANE_HEIGHT / 2);
  }
}

/** For each node, whether the search matches it; for a sample, any of its frames. @param {Spans} spans */
export function matchingNodes(spans) {
  const matches = searchMatches();
  const found = new Uint8Array(matches ? spans.parent.length : 0);

  for (let node = 1; matches && node < found.length; node++)
    found[node] = Number(matches[functionOf(spans, spans.label[node])] || (!spans.areCalls && found[spans.parent[node]]));
  return found;
}

/** Spans too narrow to draw share a pixel. It has the colour of a match, or else of the longest.
 * @param {Sheet} sheet @param {Band} band @param {Uint8Array} matching */
function drawCalls({ context, width, range }, { spans, track, top, lanes }, matching) {
  const columns = Math.ceil(width);
  const scale = width / (range.to - range.from);
  const covered = new Float32Array(lanes * columns);
  const weights = new Float32Array(lanes * columns).fill(-1);
  const leaders = new Int32Array(lanes * columns);
  /** @param {number} row */
  const labelOf = (row) => functionOf(spans, spans.label[spans.node[row]]);
  /** @param {number} row @param {number} density @param {number} x @param {number} length */
  const fill = (row, density, x, length) => {
    const isMatch = matching[spans.node[row]] === 1;
    const inset = spans.flags[row] & POINT ? LANE_HEIGHT / 3 : 0;

    context.globalAlpha = isMatch || inset > 0 ? 1 : Math.min(FAINTEST + density, 1);
    context.fillStyle = isMatch ? theme.match : spans.flags[row] & POINT ? theme.text : functionColor(labelOf(row));
    context.fillRect(x, top + laneOf(spans, row) * LANE_HEIGHT + inset, length, LANE_HEIGHT - 1 - 2 * inset);
    context.globalAlpha = 1;
  };

  for (let row = track.first; row < track.last; row++) {
    if (spans.end[row] < range.from || spans.start[row] > range.to) continue;

    const left = Math.max((spans.start[row] - range.from) * scale, 0);
    const right = Math.min((spans.end[row] - range.from) * scale, width);
    const density = spans.value[row] / (spans.end[row] - spans.start[row]) || 0;

    if (right - left >= WIDE_ENOUGH) {
      const isMerged = (spans.flags[row] & MERGED) !== 0;

      fill(row, density, left, right - left - (isMerged || right - left < 6 ? 0 : 1));
      if (isMerged) continue;
      context.fillStyle = matching[spans.node[row]] ? "#fff" : theme.text;
      drawName(context, labelOf(row), spans.text[row], left + 3, top + (laneOf(spans, row) + 0.5) * LANE_HEIGHT, right - left - 7);
      continue;
    }
    for (let x = Math.floor(left); x <= right && x < columns; x++) {
      const pixel = laneOf(spans, row) * columns + x;
      const part = (Math.min(right, x + 1) - Math.max(left, x)) * density;
      const weight = part + (matching[spans.node[row]] ?? 0);

      covered[pixel] += part;
      if (weight <= weights[pixel]) continue;
      weights[pixel] = weight;
      leaders[pixel] = row;
    }
  }
  weights.forEach((weight, pixel) => weight >= 0 && fill(leaders[pixel], covered[pixel], pixel % columns, 1));
}

/** For each pixel, the row of the sample that has most of it, or -1.
 * @param {Sheet} sheet @param {Band} band */
function samplesByPixel({ width, range }, { spans, track }) {
  const scale = width / (range.to - range.from);
  const leaders = new Int32Array(Math.ceil(width)).fill(-1);
  const weights = new Float64Array(leaders.length);

  for (let row = track.first; row < track.last; row++) {
    // Samples come at uneven times, which would cut a long frame into pieces.
    const gap = (spans.start[row] - spans.end[row - 1]) * scale;
    const left = Math.max((spans.start[row] - range.from) * scale - (gap > 0 && gap < WIDEST_BRIDGE ? gap : 0), 0);
    const right = (spans.end[row] - range.from) * scale;
    const density = spans.value[row] / (spans.end[row] - spans.start[row]);

    for (let x = Math.floor(left); x < right && x < leaders.length; x++) {
      const weight = (Math.min(right, x + 1) - Math.max(left, x)) * density;

      if (!(weight > weights[x])) continue;
      weights[x] = weight;
      leaders[x] = row;
    }
  }
  return leaders;
}

/** A flame chart: neighbours with the same outer frames share those. Waiting is fainter.
 * @param {Sheet} sheet @param {Band} band */
function drawSamples(sheet, band) {
  const { context } = sheet;
  const { spans, top, lanes } = band;
  const leaders = samplesByPixel(sheet, band);
  const stacks = Array.from(leaders, (row) => (row < 0 ? [] : pathTo(spans, spans.node[row])));
  const matches = searchMatches();

  context.fillStyle = theme.quiet;
  stacks.forEach((stack, x) => stack.length > lanes && context.fillRect(x, top + lanes * LANE_HEIGHT, 1, BAND_GAP / 2));
  for (let lane = 0; lane < lanes; lane++) {
    const nodes = stacks.map((stack) => stack.at(lane));
    const y = top + lane * LANE_HEIGHT;

    for (const waiting of [0, WAITING]) {
      for (const { key, left, right } of runsOf(nodes.map((node, x) => ((spans.flags[leaders[x]] & WAITING) === waiting ? node : undefined)), 0)) {
        const isMatch = matches?.[spans.label[key]];

        context.globalAlpha = waiting && !isMatch ? FAINTEST : 1;
        context.fillStyle = isMatch ? theme.match : functionColor(spans.label[key]);
        context.fillRect(left, y, right - left, LANE_HEIGHT - 1);
      }
    }
    context.globalAlpha = 1;

    // A thread that often stops or waits is drawn in stripes, each too narrow for a name.
    // A stack that ends above this lane is no pause, so it counts as the root, which has no name.
    const named = nodes.map((node, x) => (leaders[x] < 0 ? undefined : node ?? 0));
    const gapless = runsOf(named, 0).filter(({ key }) => matches?.[spans.label[key]]);
    const striped = runsOf(named, WIDEST_NAMED_GAP).filter(({ key }) => key > 0 && !matches?.[spans.label[key]]);

    for (const { key, left, right } of [...gapless, ...striped]) {
      context.fillStyle = matches?.[spans.label[key]] ? "#fff" : theme.text;
      drawName(context, spans.label[key], "", left + 3, y + LANE_HEIGHT / 2, right - left - 6);
    }
  }
}

/** @param {Sheet} sheet @param {ThreadRow} threadRow @param {Uint8Array} matching of the calls */
export function drawThread(sheet, { thread, top, bands }, matching) {
  const { context, width, range } = sheet;
  const { start } = /** @type {Recording} */ (data.recording).threads;
  const name = threadName(thread);
  const nameWidth = context.measureText(name).width + 10;
  const lived = overlapOf(range, { from: start[thread], to: Infinity });

  context.fillStyle = theme.text;
  drawText(context, name, 0, top + TITLE_HEIGHT - 9, width);
  context.fillStyle = theme.quiet;
  drawText(context, bands.map((band) => describeStretch(band, range)).join("; "), nameWidth, top + TITLE_HEIGHT - 9, width - nameWidth);
  for (const band of bands) {
    const height = band.lanes * LANE_HEIGHT - 1;

    context.fillStyle = theme.page;
    context.fillRect(0, band.top, width, height);
    drawLost(sheet, lostParts(lived, band.track.known), band.top, height);
    if (band.spans.areCalls) drawCalls(sheet, band, matching);
    else drawSamples(sheet, band);
  }
}
