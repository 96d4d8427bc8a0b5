// The tables of groups, files, requests, the heap's stacks, locks, and threads that wait.
import { data } from "./data.js";
import { figureList, stackList, titleOf } from "./details.js";
import { element, link } from "./dom.js";
import { formatCount, formatNumber, formatSize, formatTime, markEstimate } from "./format.js";
import { showList } from "./grid.js";
import { openView } from "./state.js";

const NAMED_FRAMES = 3;
const MOST_LOCK_STACKS = 10;

/** A view of `items`, or none if there are none. A field is a key, its title and its format.
 * @template Item
 * @param {Item[]} items
 * @param {{id: string, title: string, noun: string, about: string, sort: string,
 *   fields: [keyof Item & string, string, Formatter][], name: (item: Item) => string,
 *   names?: (item: Item) => Name[], more?: (item: Item) => Content[]}} shape
 * @returns {View[]} */
function listView(items, { id, title, noun, about, sort, fields, name, names, more }) {
  const columns = fields.map(([key, title, format]) =>
    ({ id: key, title, format, value: (/** @type {number} */ row) => Number(items[row][key] ?? NaN) }));
  /** @type {List} */
  const list = {
    key: id, noun, size: items.length, columns, sort,
    about: items.length === data.recording?.most_rows ? `The page has only these first ones. ${about}` : about,
    name: (row) => name(items[row]),
    names: (row) => names?.(items[row]) ?? [["", name(items[row])]],
    details: (row) => [
      ...titleOf(name(items[row])),
      figureList(columns.filter(({ value }) => !isNaN(value(row))).map(({ title, format, value }) => [title, format(value(row))])),
      ...more?.(items[row]) ?? [],
    ],
  };
  const whyWhole = `This is the whole recording, not the time range: it has only the totals of each ${noun}.`;

  return items.length === 0 ? [] : [{ id, title, pane: "grid", show: () => showList(list, whyWhole) }];
}

/** @param {Group} group */
export const groupName = ({ domain, name, key }) => `${domain}:${name} ${key.length > 0 ? key.join(", ") : "(other keys)"}`;

/** @param {string[]} frames the innermost first */
export const stackName = (frames) => frames.slice(0, NAMED_FRAMES).join(" ← ");

/** @param {HungThread} thread */
export function describeHung({ thread_name: name, tid, holds, waits_for: wait, ended }) {
  const facts = [holds.length > 0 && `holds ${holds.map((lock) => lock.name).join(", ")}`, wait && `waits for ${wait.name}`, ended && "has ended"];
  return `${name ?? "thread"} (tid ${tid}) ${facts.filter(Boolean).join(" and ")}`;
}

/** @param {string} metric */
const graphLink = (metric) => element("p", link("All stacks as a flame graph", { ...openView("flame"), metric, zoom: "" }));

/** @param {string} title @param {LockStack[]} stacks */
function lockStacks(title, stacks) {
  const rest = stacks.length - MOST_LOCK_STACKS;

  if (stacks.length === 0) return [];
  return [
    element("h4", title),
    ...stacks.slice(0, MOST_LOCK_STACKS).flatMap(({ wait_ns: ns, frames }) => [element("p", formatTime(ns), "quiet"), stackList(frames)]),
    element("p", rest > 0 ? `and ${formatCount(rest)} more` : "", "quiet"),
  ];
}

/** @param {RecordingReport} report */
function callViews({ groups, files, requests }) {
  return [
    ...listView(files, {
      id: "files", title: "Files", noun: "file", sort: "-total_ns", name: ({ file }) => file,
      about: "Each has all the calls on one file or peer.",
      fields: [["total_ns", "Total", formatTime], ["max_ns", "Max", formatTime], ["count", "Calls", formatCount],
        ["errors", "Errors", formatCount], ["read_bytes", "Read", formatSize], ["written_bytes", "Written", formatSize]],
    }),
    ...listView(groups, {
      id: "groups", title: "Groups", noun: "group", sort: "-total_ns", name: groupName,
      names: ({ domain, name, key }) => [[domain, name], [domain, key.join(", ")]],
      about: "A group is the calls of one site that share a key.",
      fields: [["total_ns", "Total", formatTime], ["count", "Calls", formatCount], ["errors", "Errors", formatCount], ["bytes", "Bytes", formatSize],
        ["sum", "Sum", formatNumber], ["p50_ns", "Median", formatTime], ["p99_ns", "P99", formatTime], ["max_ns", "Max", formatTime]],
    }),
    ...listView(requests, {
      id: "requests", title: "Requests", noun: "step", sort: "-mean_ns", name: ({ request, name }) => `${request} → ${name}`,
      about: "Each has the time from the begin of a request to one of its steps.",
      fields: [["count", "Count", formatCount], ["mean_ns", "Mean", formatTime], ["p50_ns", "Median", formatTime],
        ["p99_ns", "P99", formatTime], ["max_ns", "Max", formatTime]],
    }),
  ];
}

/** @param {RecordingReport} report */
function heapViews({ heap }) {
  const size = markEstimate(formatSize, heap?.estimated === true);

  return listView(heap?.stacks ?? [], {
    id: "heap", title: "Heap", noun: "stack", sort: heap?.peak_bytes ? "-peak_bytes" : "-live_bytes",
    name: ({ frames }) => stackName(frames),
    names: ({ frames }) => frames.map((frame) => ["", frame]),
    about: "These allocated the memory. What is still live at the end may have leaked.",
    fields: [["peak_bytes", "At the peak", size], ["live_bytes", "Still live", size], ["allocated_bytes", "Allocated", size],
      ["allocations", "Allocations", markEstimate(formatCount, heap?.estimated === true)]],
    more: ({ frames }) => [element("h4", "Stack"), stackList(frames), graphLink("heap.peak")],
  });
}

/** @param {RecordingReport} report */
function lockViews({ locks, hang }) {
  const hung = (hang?.threads ?? []).map((thread) => ({ ...thread, wait_ns: thread.waits_for?.wait_ns }));

  return [
    ...listView(locks, {
      id: "locks", title: "Locks", noun: "lock", sort: "-wait_ns", name: ({ name }) => name,
      about: "Contended counts the acquisitions that had to wait.",
      fields: [["wait_ns", "Waited", formatTime], ["max_wait_ns", "Longest", formatTime], ["hold_ns", "Held", formatTime],
        ["acquisitions", "Acquired", formatCount], ["contended", "Contended", formatCount]],
      more: ({ kind, address, pid, blamed, waiters, unblamed_ns: unblamed }) => [
        element("p", `${kind} at ${address} in pid ${pid}`, "quiet"),
        ...lockStacks("Held while others waited, by", blamed),
        element("p", unblamed > 0 ? `${formatTime(unblamed)} of the waiting has no known holder.` : "", "quiet"),
        ...lockStacks("Waited for by", waiters),
        blamed.length > 0 ? graphLink("locks.blame") : "",
      ],
    }),
    ...listView(hung, {
      id: "waiting", title: "Waiting at the end", noun: "thread", sort: "-wait_ns",
      name: describeHung,
      about: "These waited for a lock when the recording ended, or held one that was waited for.",
      fields: [["wait_ns", "Waited", formatTime]],
      more: ({ waits_for: wait }) => (wait ? [element("h4", "Waits in"), stackList(wait.frames)] : []),
    }),
  ];
}

/** @param {RecordingReport} report */
export const listViews = (report) => [...callViews(report), ...heapViews(report), ...lockViews(report)];
