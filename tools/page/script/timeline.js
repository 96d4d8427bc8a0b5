// The timeline. Zooming and panning it change the time range, which every other view follows.
import { familyLegend, theme } from "./colors.js";
import { WHOLE, currentRange, data, functionName, functionOf, isNarrowed, searchMatches, showRange, threadName, timed } from "./data.js";
import { figureList, stackList, titleOf } from "./details.js";
import { bindKeys, button, byId, canvasOf, element, giveTips, link, reveal, speak, startScrolledDrawing, surround } from "./dom.js";
import { searchHint } from "./filter.js";
import { countOf, formatMoment, formatTime } from "./format.js";
import { AXIS_HEIGHT, LANE_HEIGHT, describeStretch, drawAxis, drawThread, laneOf, matchingNodes, stackThreads } from "./lanes.js";
import { BEGAN_EARLIER, LEFT, MERGED, POINT, UNFINISHED, WAITING, nextSpan, overlapOf, scaleRange } from "./spans.js";
import { go, openView, state } from "./state.js";
import { pathTo } from "./tree.js";

const REACH = 2; // in pixels, within which a pointer hits a span or a press is still a click
const WHEEL_PER_DOUBLING = 200;
/** @type {[number, string][]} */
const SPAN_REMARKS = [
  [UNFINISHED, "It had not ended when the recording did."],
  [BEGAN_EARLIER, "It began earlier; its start was overwritten."],
  [LEFT, "It was left by a jump, some time before this end."],
  [MERGED, "The page has only their sum."],
  [WAITING, "The thread was waiting."],
];

/** @typedef {{spans: Spans, row: number}} Spot */

const timeline = byId("timeline");
/** @type {import("./lanes.js").ThreadRow[]} */
let threadRows = [];
let revealed = "";
/** @type {{x: number, range: TimeRange, hasMoved: boolean} | null} */
let drag = null;

/** In the address, a sample's row has an "s" before it. @param {Spot} spot */
const spotId = ({ spans, row }) => (spans.areCalls ? "" : "s") + row;

/** @returns {Spot | null} */
function chosenSpot() {
  const [, mark, digits] = /^(s?)(\d+)$/.exec(state.call) ?? [];
  const spans = mark === "s" ? timed.samples : timed.time;
  return spans && Number(digits) < spans.node.length ? { spans, row: Number(digits) } : null;
}

/** @param {Spot} spot */
export const threadOf = ({ spans, row }) => spans.tracks.find((track) => row < track.last)?.thread ?? 0;

/** The change of the state that shows a span from close by. @param {Spot} spot */
export function jumpTo(spot) {
  const [start, end] = [spot.spans.start[spot.row], spot.spans.end[spot.row]];
  const margin = Math.max((end - start) / 2, 100);
  return { ...openView("timeline"), ...showRange({ from: start - margin, to: end + margin }), call: spotId(spot) };
}

/** @param {Spot} spot */
export function momentOf({ spans, row }) {
  return formatMoment(spans.start[row], Math.min((spans.end[row] - spans.start[row]) / 100, spans.start[row] / 1000));
}

/** @param {Spot} spot */
function describeSpot(spot) {
  const { spans, row } = spot;
  const flags = spans.flags[row];
  const size = flags & POINT ? "an instant" : formatTime(spans.value[row]);

  return {
    name: functionName(functionOf(spans, spans.label[spans.node[row]])),
    text: spans.text[row].trim(),
    size: flags & MERGED || !spans.areCalls ? `${size} in ${countOf(spans.count[row], spans.areCalls ? "call" : "sample")}` : size,
    remarks: SPAN_REMARKS.filter(([flag]) => flags & flag).map(([, remark]) => remark),
  };
}

/** @param {Spot} spot */
function spotLines(spot) {
  const { name, text, size, remarks } = describeSpot(spot);
  return [name, text, `${size}, at ${momentOf(spot)}`, ...remarks].filter(Boolean);
}

/** @param {Spot | null} spot */
function spotDetails(spot) {
  if (!spot) return [element("p", "Click a bar, or press Next, to see its arguments and its stack.", "quiet")];

  const { spans, row } = spot;
  const { name, text, size, remarks } = describeSpot(spot);
  const label = String(spans.label[spans.node[row]]);
  const frames = pathTo(spans, spans.node[row]).map((node) => functionName(functionOf(spans, spans.label[node])));
  const all = { ...openView(spans.areCalls ? "sites" : "functions"), ...showRange(WHOLE), pick: label };

  return [
    ...titleOf(name, remarks.join(" ")),
    text === "" ? "" : element("code", text),
    figureList([["Duration", size], ["Start", momentOf(spot)], ["Thread", threadName(threadOf(spot))]]),
    element("p", [link("Zoom to it", jumpTo(spot)), " · ", link("Its totals", spans.areCalls ? all : { ...all, metric: "samples" })]),
    element("h4", "Stack"),
    stackList(frames.reverse()),
  ];
}

/** @param {Spot} spot */
function topOf(spot) {
  const bands = threadRows.find(({ thread }) => thread === threadOf(spot))?.bands ?? [];
  return (bands.find(({ spans }) => spans === spot.spans)?.top ?? 0) + laneOf(spot.spans, spot.row) * LANE_HEIGHT;
}

function drawTimeline() {
  const { context, width, top, bottom } = startScrolledDrawing(timeline, threadRows[threadRows.length - 1].bottom + 4);
  const sheet = { context, width, range: currentRange() };
  const matching = timed.time ? matchingNodes(timed.time) : new Uint8Array();
  const spot = chosenSpot();

  for (const row of threadRows.filter((row) => row.bottom > top && row.top < bottom)) drawThread(sheet, row, matching);
  if (spot) {
    const [left, right] = [spot.spans.start[spot.row], spot.spans.end[spot.row]].map((time) =>
      Math.min(Math.max(((time - sheet.range.from) / (sheet.range.to - sheet.range.from)) * width, -9), width + 9));

    context.strokeStyle = theme.text;
    context.lineWidth = 2;
    context.strokeRect(left, topOf(spot), Math.max(right - left, 1), LANE_HEIGHT - 1);
  }
  drawAxis(sheet, top);
}

/** @param {number} factor @param {number} anchor */
const zoomBy = (factor, anchor = 0.5) => go(showRange(scaleRange(currentRange(), factor, anchor)), "timeline");

/** @param {number} part of the range's length @param {TimeRange} range */
function panBy(part, { from, to } = currentRange()) {
  go(showRange({ from: from + part * (to - from), to: to + part * (to - from) }), "timeline");
}

/** Those of the chosen bar, or else calls before samples; but only such as the search matches. */
function steppedSpans() {
  return [chosenSpot()?.spans, timed.time, timed.samples].find((spans) => spans && (!searchMatches() || matchingNodes(spans).includes(1)));
}

/** To the next that the search matches, on any thread. @param {1 | -1} direction */
function stepBy(direction) {
  const spot = chosenSpot();
  const spans = steppedSpans();

  if (!spans) return;

  const { from, to } = currentRange();
  const matching = matchingNodes(spans);
  const isInSight = spot?.spans === spans && spans.end[spot.row] >= from && spans.start[spot.row] <= to;
  const origin = { row: isInSight ? spot.row : -1, time: direction > 0 ? from : to };
  const row = nextSpan(spans, origin, direction, (row) => matching[spans.node[row]] !== 0);

  if (row < 0) return speak(["There is no more."]);

  const start = spans.start[row];
  const range = start < from || start > to ? { from: start - (to - from) / 2, to: start + (to - from) / 2 } : { from, to };

  speak(spotLines({ spans, row }));
  go({ ...showRange(range), call: spotId({ spans, row }) }, "step");
}

export function showTimeline() {
  const { from, to } = currentRange();
  const spot = chosenSpot();
  const canStep = steppedSpans() !== undefined;
  const kinds = [timed.time && "its traced calls", timed.samples && "its sampled stacks"].filter(Boolean);
  const legend = familyLegend([...new Set(timed.samples?.label), ...(timed.time ? data.recording?.sites.label.slice(0, 1) ?? [] : [])]);

  if (timed.samples?.flags.some((flags) => flags & WAITING)) legend.push(["paler: waiting", theme.line]);
  if (threadRows.length === 0) threadRows = stackThreads();
  surround({
    caption: [
      element("b", `${formatTime(to - from)} of ${countOf(threadRows.length, "thread")}.`), ` Each has ${kinds.join(" and ")}, outermost on top.`,
      element("b", canStep ? "" : ` Nothing here matches.${searchHint(state.search)}`),
    ],
    details: spotDetails(spot),
    controls: [
      button("Zoom in", () => zoomBy(0.5)), button("Zoom out", () => zoomBy(2), { disabled: !isNarrowed() }),
      button("Previous", () => stepBy(-1), { disabled: !canStep }), button("Next", () => stepBy(1), { disabled: !canStep }),
    ],
    legend: searchMatches() ? [...legend, ["matches the search", theme.match]] : legend,
    keys: "Drag to pan; Ctrl+wheel or double-click to zoom. Keys: + − zoom, ← → pan, n p next and previous match, Enter zoom to it, Esc all.",
  });
  drawTimeline();
  if (spot && revealed !== state.call) reveal(timeline, topOf(spot) - AXIS_HEIGHT - 2 * LANE_HEIGHT, topOf(spot) + 2 * LANE_HEIGHT);
  revealed = state.call;
}

/** What is under the pointer. @param {MouseEvent} event */
function pointedAt(event) {
  const frame = canvasOf(timeline).getBoundingClientRect();
  const { from, to } = currentRange();
  const across = (event.clientX - frame.left) / frame.width;
  const y = event.clientY - frame.top < AXIS_HEIGHT ? -1 : event.clientY - frame.top + timeline.scrollTop;
  const time = from + across * (to - from);
  const reach = (REACH * (to - from)) / frame.width;
  const band = threadRows.find((row) => row.top <= y && y < row.bottom)?.bands.findLast(({ top }) => top <= y);
  const lane = Math.floor((y - (band?.top ?? 0)) / LANE_HEIGHT);
  let nearest = reach;
  /** @type {Spot | null} */
  let spot = null;

  for (let row = band?.track.first ?? 0; band && row < band.track.last; row++) {
    const distance = Math.max(band.spans.start[row] - time, time - band.spans.end[row], 0);

    if (distance >= nearest) continue;
    if (band.spans.areCalls ? laneOf(band.spans, row) !== lane : band.spans.depth[band.spans.node[row]] < lane) continue;
    nearest = distance;
    spot = { spans: band.spans, row };
  }
  return { across, band, lane, spot, around: overlapOf({ from: time - reach, to: time + reach }, WHOLE) };
}

giveTips(canvasOf(timeline), (event) => {
  const { band, lane, spot, around } = pointedAt(event);

  if (!band || !spot) return [];

  const isNarrow = spot.spans.value[spot.row] < around.to - around.from || spot.spans.flags[spot.row] & MERGED;
  const stretch = `In the ${formatTime(around.to - around.from)} around here: ${describeStretch(band, around)}`;
  const frame = spot.spans.areCalls ? 0 : pathTo(spot.spans, spot.spans.node[spot.row])[lane];
  const [name, ...lines] = spotLines(spot);
  const names = frame > 0 && frame !== spot.spans.node[spot.row] ? [functionName(spot.spans.label[frame]), `Innermost: ${name}`] : [name];

  return [...names, ...lines, ...(isNarrow ? [stretch] : [])];
});
canvasOf(timeline).addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  drag = { x: event.clientX, range: currentRange(), hasMoved: false };
  canvasOf(timeline).setPointerCapture(event.pointerId);
});
canvasOf(timeline).addEventListener("pointermove", (event) => {
  if (!drag || event.buttons === 0) return;
  drag.hasMoved ||= Math.abs(event.clientX - drag.x) > REACH;
  if (drag.hasMoved) panBy((drag.x - event.clientX) / timeline.clientWidth, drag.range);
});
canvasOf(timeline).addEventListener("click", (event) => {
  const { spot } = pointedAt(event);

  if (!drag?.hasMoved) go({ call: spot ? spotId(spot) : "" });
  drag = null;
});
canvasOf(timeline).addEventListener("dblclick", (event) => zoomBy(0.25, pointedAt(event).across));
timeline.addEventListener("wheel", (event) => {
  const isZoom = event.ctrlKey || event.metaKey;

  if (!isZoom && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
  event.preventDefault();
  if (isZoom) zoomBy(2 ** (event.deltaY / WHEEL_PER_DOUBLING), pointedAt(event).across);
  else panBy(event.deltaX / timeline.clientWidth);
}, { passive: false });
timeline.addEventListener("scroll", () => timeline.hidden || drawTimeline());
bindKeys(timeline, {
  "+": () => zoomBy(0.5),
  "=": () => zoomBy(0.5),
  "-": () => zoomBy(2),
  "ArrowLeft": () => panBy(-0.2),
  "ArrowRight": () => panBy(0.2),
  "n": () => stepBy(1),
  "p": () => stepBy(-1),
  "Escape": () => go(showRange(WHOLE)),
  "Enter": () => {
    const spot = chosenSpot();

    if (spot) go(jumpTo(spot));
  },
});
