// The page's data, and what follows from it and the state: the range, the metric, the search.
import { compileSearch, namesIn } from "./filter.js";
import { formatterOf, markEstimate } from "./format.js";
import { clampRange, costsInRange, unpackSpans } from "./spans.js";
import { state } from "./state.js";
import { flatten, makeTree, regroup } from "./tree.js";

// The keys under which the writer puts the index of a table.
const TABLE_KEYS = ["functions", "nodes", "costs", "rows", "threads", "sites", "bars", "values", "heap_sizes"];

/** @param {string} base64 @returns {Promise<PageData>} */
async function unpackData(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);

  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);

  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const { data, tables } = JSON.parse(await new Response(inflated).text());

  for (const column of tables.flatMap(Object.values)) {
    for (let at = -1; (at = column.indexOf(null, at + 1)) >= 0;) column[at] = NaN;
  }
  return JSON.parse(JSON.stringify(data), (key, value) =>
    (TABLE_KEYS.includes(key) && typeof value === "number" ? tables[value] : value));
}

export const data = await unpackData(document.getElementById("data")?.textContent ?? "");

/** Keeps the result for the last key.
 * @template T @returns {(key: string, compute: () => T) => T} */
export function lastResult() {
  /** @type {{key: string, value: T} | undefined} */
  let last;

  return (key, compute) => {
    if (last?.key !== key) last = { key, value: compute() };
    return last.value;
  };
}

/** @type {Record<string, Spans | undefined>} by the name of a graph */
export const timed = {};

for (const [name, packed] of Object.entries(data.recording?.spans ?? {})) {
  if (packed.rows.node.length > 0) timed[name] = unpackSpans(packed, name === "time");
}

export const recordingEnd = Math.max(Math.ceil(data.recording?.span_ns ?? 0), 1,
  Math.ceil(data.recording?.threads.end.reduce((a, b) => Math.max(a, b || 0), 0) ?? 0));
export const WHOLE = { from: 0, to: recordingEnd };

export function currentRange() {
  return clampRange({ from: Number(state.from) || 0, to: Number(state.to) || recordingEnd }, recordingEnd);
}

export const isNarrowed = () => currentRange().to - currentRange().from < recordingEnd;
export const rangeKey = () => `${currentRange().from} ${currentRange().to}`;

/** The change of the state that shows `range`. @param {TimeRange} range */
export function showRange(range) {
  const { from, to } = clampRange(range, recordingEnd);
  return to - from >= recordingEnd ? { from: "", to: "" } : { from: String(from), to: String(to) };
}

/** @param {number} label */
export function functionName(label) {
  const { kind, module, name } = data.functions;
  return label < 0 ? "all" : (kind[label] === "site" ? `${module[label]}:` : "") + name[label];
}

/** @param {number} label @returns {Name[]} */
export const namesOf = (label) => namesIn(data.functions.module[label], data.functions.name[label]);

/** @param {Spans} spans @param {number} label */
export const functionOf = (spans, label) => (spans.areCalls ? data.recording?.sites.label[label] ?? -1 : label);

/** @param {number} thread */
export function threadName(thread) {
  const { threads, report } = /** @type {Recording} */ (data.recording);
  const name = `${threads.name[thread] || "thread"} (tid ${threads.tid[thread]})`;
  return report.processes.length > 1 ? `${name} of ${threads.process[thread]}` : name;
}

/** @type {(key: string, compute: () => boolean[]) => boolean[]} */
const lastMatches = lastResult();

/** Whether each function matches the search; null without one. */
export function searchMatches() {
  if (state.search.trim() === "") return null;
  return lastMatches(state.search, () => {
    const matches = compileSearch(state.search);
    return data.functions.name.map((_, label) => matches(functionName(label), namesOf(label)));
  });
}

/** As in the address; also its key in `timed`. @param {Graph} graph */
export function graphId(graph) {
  if (graph.is_time) return graph.measure === "calls" ? "time" : "samples";
  return `${graph.measure}.${graph.name}`;
}

export const currentGraph = () => data.graphs.find((graph) => graphId(graph) === state.metric) ?? data.graphs[0];

/** What the graph's values are, to follow "30% of". @param {Graph} graph */
export function graphSubject(graph) {
  const clock = data.recording?.report.sampling?.clock;
  /** @type {Record<string, string>} */
  const subjects = {
    "time": "time in traced calls",
    "samples": clock === "cpu" ? "CPU time" : clock === undefined ? "sampled time" : "wall-clock time",
    "heap.peak": "heap at its peak",
    "heap.live": "heap still live at the end",
    "heap.allocated": "bytes allocated",
    "heap.allocations": "allocations",
    "locks.blame": "lock waiting, by holder",
    "locks.wait": "lock waiting, by waiter",
  };
  return subjects[graphId(graph)] ?? graph.name;
}

const isHeapSampled = data.recording?.report.heap?.estimated ?? data.comparison?.changes.some(({ estimated }) => estimated) ?? false;

/** @param {Graph} graph @param {TimeRange | null} range */
function makeProfile(graph, range) {
  const spans = range && timed[graphId(graph)];
  const costs = spans && costsInRange(spans, range);
  const tree = spans && costs
    ? regroup(spans, costs, (label) => functionOf(spans, label))
    : makeTree(graph.nodes, graph.costs);
  const isEstimate = costs?.isEstimate || (graph.measure === "samples" && !graph.is_time) ||
    (graph.measure === "heap" && isHeapSampled);

  return {
    graph, tree, isNarrowed: Boolean(spans), key: `${graphId(graph)} ${spans ? rangeKey() : ""}`,
    flat: flatten(tree, data.functions.name.length),
    format: markEstimate(formatterOf(graph.unit), isEstimate),
  };
}

/** @typedef {ReturnType<typeof makeProfile>} Profile */

/** @type {Map<Graph, Profile>} */
const wholeProfiles = new Map();
/** @type {(key: string, compute: () => Profile) => Profile} */
const lastNarrowed = lastResult();

/** @param {Graph} graph */
export function wholeProfile(graph) {
  const profile = wholeProfiles.get(graph) ?? makeProfile(graph, null);

  wholeProfiles.set(graph, profile);
  return profile;
}

/** Within the time range, if the graph's values have times. @param {Graph} graph */
export function profileOf(graph) {
  if (!isNarrowed() || !timed[graphId(graph)]) return wholeProfile(graph);
  return lastNarrowed(`${graphId(graph)} ${rangeKey()}`, () => makeProfile(graph, currentRange()));
}
