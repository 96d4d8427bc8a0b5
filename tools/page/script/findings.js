// What stands out in a recording, in plain words. Each finding links to where it can be seen.
import { WHOLE, data, functionName, graphId, graphSubject, wholeProfile } from "./data.js";
import { element, link } from "./dom.js";
import { countOf, formatCount, formatShare, formatSize, formatTime, markEstimate } from "./format.js";
import { describeHung, groupName, stackName } from "./lists.js";
import { TOO_SHORT, findSlowest } from "./sites.js";
import { openView } from "./state.js";
import { mainCaller } from "./tree.js";

const MOST_FINDINGS = 7;
const MOST_DEADLOCKS = 3;
const NOTABLE_PART = 0.01; // of the recording's duration, or of the heap's peak
const OUTLIER_FACTOR = 10; // times the median
const ENOUGH_SAMPLES = 50;
const NAMELESS = /\+0x[0-9a-f]+$/;
const LIBRARY = /\.so(\.|$)/;
const LEAST_FOR_MEDIAN = 10; // calls

/** @typedef {(recording: Recording) => Content[][]} Finder */

/** @param {string} text @param {string} view @param {number} row @param {string} metric */
const rowLink = (text, view, row, metric = "") =>
  link(text, { ...openView(view), pick: String(row), metric, search: "", from: "", to: "" });

/** The index of the largest, if that is above 0; else -1. @param {number[]} values */
const largestOf = (values) => values.reduce((best, value, i) => (value > (values[best] ?? 0) ? i : best), -1);

/** @type {Finder} */
function findHangs({ report: { hang } }) {
  if (!hang) return [];

  const deadlocks = hang.cycles.slice(0, MOST_DEADLOCKS).map(({ pid, tids }) => {
    const rows = tids.map((tid) => hang.threads.findIndex((thread) => thread.pid === pid && thread.tid === tid));

    return [element("b", "Deadlock: ", "worse"), ...rows.flatMap((row, i) => [i > 0 ? "; " : "", rowLink(describeHung(hang.threads[row]), "waiting", row)]), "."];
  });
  const waiting = countOf(hang.threads.filter((thread) => thread.waits_for).length, "thread");

  return deadlocks.length > 0 ? deadlocks : [["When the recording ended, ", rowLink(`${waiting} waited for a lock`, "waiting", 0), "."]];
}

/** @type {Finder} */
function findSlowRank({ report: { job } }) {
  if (!job || job.slowest_rank === null) return [];
  return [[`The slowest is rank ${job.slowest_rank}, with ${formatTime(job.outside_mpi.max_ns)} outside MPI against a mean of ${formatTime(job.outside_mpi.mean_ns)}.`]];
}

/** @type {Finder} */
function findContention({ report: { locks, hang }, lock_wait_ns: waited, span_ns: span }) {
  const row = largestOf(locks.map((lock) => lock.wait_ns));

  if (locks.length === 0) return [];
  if (row < 0 || waited < NOTABLE_PART * span)
    return hang ? [] : [[`Locks cost little: threads waited ${formatTime(waited)} for them in all.`]];

  const { name, wait_ns: ns, blamed: [holder] } = locks[row];

  return [[
    `Threads waited ${formatTime(ns)} for the lock `, rowLink(name, "locks", row), `, ${formatShare(ns, waited)} of all waiting for locks.`,
    holder ? ` For ${formatShare(holder.wait_ns, ns)} of that it was held by ${stackName(holder.frames)}.` : "",
  ]];
}

/** For a library's function, its user tells more than the library's next one, or than its own wrapper.
 * @param {Tree} tree @param {number} label */
function tellingCaller(tree, label) {
  const { name, module } = data.functions;
  /** @param {number} other */
  const tells = (other) => !NAMELESS.test(name[other]) && name[other] !== name[label];
  const user = mainCaller(tree, label, (other) => tells(other) && module[other] !== module[label]);

  return user >= 0 && LIBRARY.test(module[label]) ? user : mainCaller(tree, label, tells);
}

/** @param {number} waiting @param {number} total */
function describeWaiting(waiting, total) {
  if (!(waiting > total / 2)) return " itself";
  return waiting < (1 - NOTABLE_PART) * total ? `, ${formatShare(waiting, total)} of that waiting` : ", waiting";
}

/** @type {Finder} */
function findHotFunctions({ report: { sampling } }) {
  return data.graphs.filter((graph) => graph.measure === "samples").flatMap((graph) => {
    const { flat, tree, format } = wholeProfile(graph);
    const label = largestOf(flat.own);

    if (label < 0) return [];

    const caller = tellingCaller(tree, label);
    const samples = sampling?.samples ?? 0;

    return [[
      `${formatShare(flat.own[label], tree.total[0])} of the ${graphSubject(graph)} (${format(flat.own[label])} of ${format(tree.total[0])}) is in `,
      rowLink(functionName(label), "functions", label, graphId(graph)), describeWaiting(flat.waiting[label], flat.total[label]),
      caller >= 0 ? `, mostly below ${functionName(caller)}.` : ".",
      graph.is_time && samples < ENOUGH_SAMPLES ? ` With only ${countOf(samples, "sample")}, that may be chance.` : "",
    ]];
  });
}

/** @type {Finder} */
function findHotSite({ sites }) {
  const hasSelf = largestOf(sites.self) >= 0;
  const times = hasSelf ? sites.self : sites.total;
  const site = largestOf(times);

  if (site < 0) return [];

  const error = (hasSelf ? sites.self_error : sites.total_error)[site];
  const isPartOfTotal = times[site] < sites.total[largestOf(sites.total)];
  const share = formatShare(times[site], times.reduce((sum, ns) => sum + (ns || 0), 0));

  return [[
    rowLink(functionName(sites.label[site]), "sites", site), ` took the most time${isPartOfTotal ? " of its own" : ""}: `,
    `${formatTime(times[site])}${error > 0 ? ` (+/- ${formatTime(error)})` : ""} in ${countOf(sites.count[site], "call")}`,
    hasSelf ? `, ${share} of the time in traced calls.` : ".",
    sites.too_short[site] ? ` ${TOO_SHORT}` : "",
  ]];
}

/** @type {Finder} */
function findOutlier({ sites, span_ns: span }) {
  const site = largestOf(sites.max.map((max, site) =>
    (sites.count[site] >= LEAST_FOR_MEDIAN && max >= OUTLIER_FACTOR * sites.p50[site] && max >= NOTABLE_PART * span ? max : 0)));

  if (site < 0) return [];

  const slowest = findSlowest(site, sites.max[site], WHOLE);

  return [[
    "One call of ", rowLink(functionName(sites.label[site]), "sites", site),
    ` took ${formatTime(sites.max[site])}, where the median is ${formatTime(sites.p50[site])}`,
    ...(slowest?.isMax ? [": ", link(slowest.where, slowest.jump)] : []), ".",
  ]];
}

/** @type {Finder} */
function findErrors({ sites }) {
  const site = largestOf(sites.errors);

  if (site < 0) return [];
  return [[rowLink(functionName(sites.label[site]), "sites", site), ` failed most often: in ${formatCount(sites.errors[site])} of ${countOf(sites.count[site], "call")}.`]];
}

/** @type {Finder} */
function findMemory({ report: { heap } }) {
  if (!heap) return [];
  if (heap.allocations === 0) return [["No allocation was recorded."]];

  const size = markEstimate(formatSize, heap.estimated);
  /** @param {"peak_bytes" | "live_bytes"} key @param {string} opening @returns {Content[][]} */
  const finding = (key, opening) => {
    const row = largestOf(heap.stacks.map((stack) => stack[key]));

    if (row < 0 || heap[key] < NOTABLE_PART * heap.peak_bytes) return [];
    return [[`${opening}, ${formatShare(heap.stacks[row][key], heap[key])} of it from `, rowLink(stackName(heap.stacks[row].frames), "heap", row), "."]];
  };

  return [
    ...finding("peak_bytes", `The heap peaked at ${size(heap.peak_bytes)}`),
    ...finding("live_bytes", `At the end ${size(heap.live_bytes)} had not been freed`),
  ];
}

/** @type {Finder} */
function findHotKey({ report: { files, groups } }) {
  const items = files.length > 0 ? files : groups;
  const row = largestOf(items.map((item) => item.total_ns));

  if (row < 0) return [];

  const [noun, name] = files.length > 0 ? ["file", files[row].file] : ["group", groupName(groups[row])];

  return [[`The ${noun} with the most time is `, rowLink(name, `${noun}s`, row), `: ${formatTime(items[row].total_ns)} in ${countOf(items[row].count, "call")}.`]];
}

/** @type {Finder} */
function findUnfinished({ report: { in_flight: flights } }) {
  if (flights.length === 0) return [];

  const oldest = flights[Math.max(largestOf(flights.map((flight) => flight.open_for_ns)), 0)];
  const others = flights.length > 1 ? ` There are ${formatCount(flights.length - 1)} more such; the totals lack them all.` : " The totals lack it.";

  return [[`${oldest.domain}:${oldest.name} had not returned on ${oldest.thread_name || "thread"} (tid ${oldest.tid}) when the recording ended, after ${formatTime(oldest.open_for_ns)}.${others}`]];
}

/** The weightiest first. @param {Recording} recording */
export function recordingFindings(recording) {
  const finders = [findHangs, findSlowRank, findHotFunctions, findHotSite, findContention, findMemory, findOutlier, findHotKey, findErrors];

  return [...finders.flatMap((find) => find(recording)).slice(0, MOST_FINDINGS), ...findUnfinished(recording)];
}
