// The whole recording in one strip, in which the time range is chosen: busy threads, events, the heap.
import { theme } from "./colors.js";
import { WHOLE, currentRange, data, graphId, isNarrowed, lastResult, recordingEnd, showRange, timed } from "./data.js";
import { byId, giveTips, inputById, startDrawing } from "./dom.js";
import { formatCount, formatMoment, formatNumber, formatSize, markEstimate, parseTime } from "./format.js";
import { AXIS_HEIGHT, drawAxis, drawLost } from "./lanes.js";
import { WAITING, cover, lostParts } from "./spans.js";
import { go } from "./state.js";

const CHART_HEIGHT = 48;
const CHART_TITLE_HEIGHT = 20;
const PLOT_HEIGHT = CHART_HEIGHT - CHART_TITLE_HEIGHT;
const COLUMN_WIDTH = 4;
const LEAST_DRAG = 3; // in pixels

/** @typedef {{title: string, values: Float64Array, format: Formatter, color: "busy" | "heap", known?: TimeRange}} Chart */

const strip = /** @type {HTMLCanvasElement} */ (byId("overview-canvas"));
/** @type {(key: string, compute: () => Chart[]) => Chart[]} */
const lastCharts = lastResult();
/** @type {number | null} */
let dragStart = null;

export const hasOverview = Object.keys(timed).length > 0 || Boolean(data.recording?.heap_sizes.bytes.length);

/** The mean number of threads in each column. @param {Spans} spans @param {number} columns */
function busyThreads(spans, columns) {
  const values = new Float64Array(columns);
  const scale = columns / recordingEnd;

  for (const { first, last } of spans.tracks) {
    const busy = new Float64Array(columns);

    for (let row = first; row < last; row++) {
      const isCounted = spans.areCalls ? spans.depth[spans.node[row]] === 0 : !(spans.flags[row] & WAITING);
      const length = spans.end[row] - spans.start[row];

      if (isCounted && length > 0) cover(busy, spans.start[row] * scale, spans.end[row] * scale, spans.value[row] / length);
    }

    // Samples come at uneven times, so those of one thread may overlap.
    busy.forEach((part, column) => (values[column] += Math.min(part, 1)));
  }
  return values;
}

/** How many fall in a second, in each column. @param {Spans} spans @param {number} columns */
function eventRates(spans, columns) {
  const values = new Float64Array(columns);
  const scale = columns / recordingEnd;

  spans.value.forEach((count, row) => {
    const [left, right] = [spans.start[row] * scale, (spans.end[row] + 1) * scale];

    cover(values, left, right, (count * scale * 1e9) / (right - left));
  });
  return values;
}

/** The sum of the most that each process had in each column.
 * @param {Recording["heap_sizes"]} sizes @param {number} columns */
function heapSizes({ process, from, to, bytes }, columns) {
  const values = new Float64Array(columns);
  const most = new Float64Array(columns);
  /** @param {number} time */
  const columnOf = (time) => Math.min(Math.floor((time * columns) / recordingEnd), columns - 1);

  bytes.forEach((size, step) => {
    if (process[step] !== process[step - 1]) most.fill(0);
    for (let column = columnOf(from[step]); column <= columnOf(to[step]); column++) {
      values[column] += Math.max(size - most[column], 0);
      most[column] = Math.max(most[column], size);
    }
  });
  return values;
}

function charts() {
  const columns = Math.max(Math.ceil(strip.clientWidth / COLUMN_WIDTH), 1);

  return lastCharts(String(columns), () => {
    const { heap_sizes: sizes, report } = /** @type {Recording} */ (data.recording);
    const spans = timed.samples ?? timed.time;
    /** @type {Chart[]} */
    const made = [];

    if (spans) {
      const title = spans.areCalls ? "Threads in traced calls" : "Threads running";

      made.push({
        title, values: busyThreads(spans, columns), color: "busy", known: spans.known,
        format: (count) => formatNumber(Number(count.toPrecision(2))),
      });
    }
    for (const graph of data.graphs.filter((graph) => graph.measure === "samples" && !graph.is_time)) {
      const events = timed[graphId(graph)];

      if (!events) continue;
      made.push({
        title: `${graph.name} a second`, values: eventRates(events, columns), color: "busy", known: events.known,
        format: markEstimate(formatCount, true),
      });
    }
    if (sizes.bytes.length > 0)
      made.push({ title: "Heap", values: heapSizes(sizes, columns), format: markEstimate(formatSize, report.heap?.estimated === true), color: "heap" });
    return made;
  });
}

function drawOverview() {
  const height = charts().length * CHART_HEIGHT;
  const { context, width } = startDrawing(strip, height + AXIS_HEIGHT);
  const [left, right] = [currentRange().from, currentRange().to].map((time) => (time / recordingEnd) * width);

  charts().forEach(({ title, values, format, color, known = WHOLE }, i) => {
    const most = Math.max(...values);
    const base = (i + 1) * CHART_HEIGHT;

    drawLost({ context, width, range: WHOLE }, lostParts(WHOLE, known), base - PLOT_HEIGHT, PLOT_HEIGHT);
    context.beginPath();
    context.moveTo(0, base);
    values.forEach((value, column) => {
      for (const edge of [column, column + 1])
        context.lineTo((edge * width) / values.length, base - PLOT_HEIGHT * (value / most || 0));
    });
    context.lineTo(width, base);
    context.fillStyle = theme[color];
    context.fill();
    context.fillStyle = theme.quiet;
    context.fillText(`${title}, up to ${format(most)}`, 3, base - CHART_HEIGHT + CHART_TITLE_HEIGHT / 2);
  });
  drawAxis({ context, width, range: WHOLE }, height);
  if (!isNarrowed()) return;
  context.globalAlpha = 0.18;
  context.fillStyle = theme.accent;
  context.fillRect(left, 0, right - left, height);
  context.globalAlpha = 1;
  for (const edge of [left, right]) context.fillRect(Math.min(edge, width - 2), 0, 2, height);
}

export function showOverview() {
  const range = currentRange();

  for (const edge of /** @type {const} */ (["from", "to"])) {
    inputById(edge).value = formatMoment(range[edge], (range.to - range.from) / 1000);
    inputById(edge).removeAttribute("aria-invalid");
  }
  inputById("whole").disabled = !isNarrowed();
  drawOverview();
}

/** From 0 to 1. @param {MouseEvent} event */
function acrossStrip(event) {
  const frame = strip.getBoundingClientRect();
  return Math.min(Math.max((event.clientX - frame.left) / frame.width, 0), 1);
}

giveTips(strip, (event) => [
  formatMoment(Math.round(acrossStrip(event) * recordingEnd), recordingEnd / 1000),
  ...charts().map(({ title, values, format }) => `${title}: ${format(values[Math.round(acrossStrip(event) * (values.length - 1))])}`),
]);
strip.addEventListener("pointerdown", (event) => {
  dragStart = acrossStrip(event);
  strip.setPointerCapture(event.pointerId);
});
strip.addEventListener("pointermove", (event) => {
  if (dragStart === null || event.buttons === 0) return;

  const [from, to] = [dragStart, acrossStrip(event)].sort((a, b) => a - b);

  if ((to - from) * strip.clientWidth >= LEAST_DRAG)
    go(showRange({ from: from * recordingEnd, to: to * recordingEnd }), `drag from ${dragStart}`);
});
strip.addEventListener("lostpointercapture", () => (dragStart = null));
byId("whole").addEventListener("click", () => {
  go(showRange(WHOLE));
  byId("from").focus();
});
for (const edge of /** @type {const} */ (["from", "to"])) {
  inputById(edge).addEventListener("change", () => {
    const text = inputById(edge).value;
    const range = { ...currentRange(), [edge]: text.trim() === "" ? WHOLE[edge] : parseTime(text) };

    // The other edge gives way, so that a later range can be typed from left to right.
    if (range.from >= range.to) Object.assign(range, edge === "from" ? { to: recordingEnd } : { from: 0 });
    inputById(edge).setAttribute("aria-invalid", String(!(range.from < range.to)));
    if (range.from < range.to) go(showRange({ from: range.from, to: Math.min(range.to, recordingEnd) }));
  });
}
