// The table of sites, with each one's histogram and its slowest call.
import { currentRange, data, functionName, graphId, isNarrowed, lastResult, namesOf, profileOf, rangeKey, threadName, timed } from "./data.js";
import { callersAndCallees, figureList, locationOf, lossWarning, titleOf } from "./details.js";
import { element, link } from "./dom.js";
import { formatCount, formatNumber, formatSize, formatTime, formatterOf, markEstimate } from "./format.js";
import { showList } from "./grid.js";
import { barsOf, sitesInRange, slowestCall } from "./spans.js";
import { jumpTo, momentOf, threadOf } from "./timeline.js";

// A maximum and its call differ by rounding, and by how the clock's rate was known at the time.
const SAME_DURATION = 0.99;

export const TOO_SHORT = "Its calls are too short to trust: over a quarter of their time is that of timing them.";

/** @type {(key: string, compute: () => ReturnType<typeof sitesInRange>) => ReturnType<typeof sitesInRange>} */
const lastSitesInRange = lastResult();

/** Empty bars beside each other become one. @param {Bar[]} bars */
function histogramOf(bars) {
  const most = Math.max(...bars.map((bar) => bar.count));
  const shown = bars.filter((bar, i) => bar.count > 0 || bars[i - 1]?.count > 0);

  return element("div", shown.flatMap(({ from, count }) => {
    const bar = element("i");

    bar.style.width = count > 0 ? `max(2px, ${(100 * count) / most}%)` : "0";
    return [element("span", `≥ ${formatTime(from).replace(/\.0+ /, " ")}`, "quiet"), bar, element("span", formatCount(count))];
  }), "histogram");
}

/** @param {Recording} recording @param {number} site @returns {Bar[]} */
function recordedBars({ bars }, site) {
  const found = [];

  for (let at = bars.site.indexOf(site); bars.site[at] === site; at++)
    found.push({ from: bars.from[at], below: bars.below[at], count: bars.count[at] });
  return found;
}

/** The slowest call that has events, and whether it is the one that took `max`.
 * @param {number} site @param {number} max @param {TimeRange} range */
export function findSlowest(site, max, range) {
  const row = timed.time ? slowestCall(timed.time, site, range) : -1;

  if (!timed.time || row < 0) return null;

  const spot = { spans: timed.time, row };

  return {
    isMax: !(timed.time.value[row] + 1 < max * SAME_DURATION),
    duration: formatTime(timed.time.value[row]),
    where: `at ${momentOf(spot)} on ${threadName(threadOf(spot))}`,
    text: timed.time.text[row].trim(),
    jump: { ...jumpTo(spot), search: "" },
  };
}

/** @param {number} site @param {number} max */
function slowestDetails(site, max) {
  const slowest = findSlowest(site, max, currentRange());
  const missing = `When and where the call of ${formatTime(max)} was is not known, since ` +
    (timed.time ? "its events were not kept" : "the recording has no events") + ". 'record -m stream' keeps all.";

  if (isNaN(max)) return [];
  if (!slowest) return [element("h4", "Slowest call"), element("p", missing, "quiet")];
  return [
    element("h4", slowest.isMax ? "Slowest call" : "Slowest call that has events"),
    element("p", [`${slowest.duration}, ${slowest.where}. `, link("Show it on the timeline", slowest.jump)], "slowest"),
    slowest.text === "" ? "" : element("code", slowest.text),
    slowest.isMax ? "" : element("p", missing, "quiet"),
  ];
}

/** Those that only the whole recording has. @param {Recording} recording @returns {Column[]} */
function wholeColumns({ sites, values, report }) {
  const metrics = report.metrics.map(({ name, unit }, metric) => {
    /** @type {number[]} */
    const bySite = [];

    values.site.forEach((site, at) => values.metric[at] === metric && (bySite[site] = values.value[at]));
    return { id: `metric.${name}`, title: name, value: (/** @type {number} */ site) => bySite[site] ?? NaN, format: formatterOf(unit) };
  });

  return [
    { id: "errors", title: "Errors", value: (site) => sites.errors[site], format: formatCount },
    { id: "bytes", title: "Bytes", value: (site) => sites.bytes[site], format: formatSize },
    { id: "sum", title: "Sum", value: (site) => sites.sum[site], format: formatNumber },
    ...metrics,
  ];
}

/** A time that comes from some of the calls is marked, and followed by how wrong it may be.
 * @param {Sites} sites @param {"total" | "self"} id @param {Column} time @returns {Column[]} */
function withError(sites, id, time) {
  const errors = sites[`${id}_error`];

  return [
    { ...time, format: (ns, site) => (errors[site] > 0 ? "~" : "") + time.format(ns, site) },
    {
      id: `${id}_error`, title: `${time.title} +/-`, hint: "The estimate is off by less than this, 19 times in 20",
      value: (site) => errors[site] || NaN, format: formatTime,
    },
  ];
}

/** @param {Recording} recording */
export function showSites(recording) {
  const { sites } = recording;
  const calls = isNarrowed() ? timed.time : undefined;
  const narrowed = calls && lastSitesInRange(rangeKey(), () => sitesInRange(calls, currentRange(), sites.label.length));
  const figures = narrowed ?? sites;
  const graph = data.graphs.find((graph) => graphId(graph) === "time");
  /** @param {keyof SiteFigures} id @param {string} title @param {string} hint @param {Formatter} format @returns {Column} */
  const column = (id, title, hint, format = formatTime) => ({ id, title, hint, format, value: (site) => figures[id][site] });
  /** @param {Formatter} format */
  const cut = (format) => markEstimate(format, narrowed?.isEstimate === true);
  const columns = [
    column("count", "Calls", "", cut(formatCount)),
    ...withError(sites, "total", column("total", "Total", "With the traced calls inside", cut(formatTime))),
    ...withError(sites, "self", column("self", "Self", "Without the traced calls inside", cut(formatTime))),
    column("p50", "Median", "Half of the calls took no longer"),
    column("p99", "P99", "99% of the calls took no longer"),
    column("max", "Max", "The slowest call"),
    ...(narrowed ? [] : wholeColumns(recording)),
  ];
  /** @param {number} site */
  const details = (site) => {
    const bars = narrowed ? barsOf(narrowed.durations[site]) : recordedBars(recording, site);
    const known = [...columns, column("mean", "Mean", ""), column("min", "Min", ""), column("p90", "P90", "")]
      .filter((column) => !isNaN(column.value(site)));

    return [
      ...titleOf(functionName(sites.label[site]), [sites.kind[site], locationOf(sites.file[site], sites.line[site])].filter(Boolean).join(" · ")),
      sites.too_short[site] ? element("p", TOO_SHORT, "worse") : "",
      ...slowestDetails(site, figures.max[site]),
      ...(bars.length > 0 ? [element("h4", "Calls by duration"), histogramOf(bars)] : []),
      figureList(known.map((column) => [column.title, column.format(column.value(site), site)])),
      ...(graph ? callersAndCallees(profileOf(graph), sites.label[site]) : []),
    ];
  };

  showList({
    key: `sites ${narrowed ? rangeKey() : ""}`, noun: "site", size: sites.label.length, columns, details, sort: "-total",
    name: (site) => functionName(sites.label[site]),
    names: (site) => namesOf(sites.label[site]),
    has: (site) => !narrowed || narrowed.count[site] > 0,
    about: narrowed
      ? "These are the calls that touch the time range. Total and Self have only the time inside it."
      : "A site is a traced function or scope. Self is its time without the traced calls inside it.",
  }, timed.time ? lossWarning(timed.time) : "This is the whole recording, not the time range: it has no events of calls.");
}
