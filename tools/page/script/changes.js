// The tables of a comparison, and what stands out in them.
import { figureList, titleOf } from "./details.js";
import { link } from "./dom.js";
import { namesIn } from "./filter.js";
import { formatChange, formatCount, formatGrowth, formatTime, formatterOf, markEstimate } from "./format.js";
import { toneOf } from "./functions.js";
import { showList } from "./grid.js";
import { notableChanges } from "./notable.js";
import { openView } from "./state.js";

/** @param {Changes} changes */
const changesId = ({ title }) => title.toLowerCase();

/** @param {Changes} changes @returns {Column[]} */
function changeColumns({ rows, unit, estimated }) {
  const format = markEstimate(formatterOf(unit), estimated);
  /** @param {number} row */
  const change = (row) => rows.after[row] - rows.before[row];
  /** @param {number} row */
  const tone = (row) => (rows.noise[row] ? "quiet" : toneOf(change(row)));

  return [
    { id: "change", title: "Change", value: change, format: (amount) => formatChange(format, amount), tone, sortsBySize: true },
    { id: "before", title: "Before", value: (row) => rows.before[row], format },
    { id: "after", title: "After", value: (row) => rows.after[row], format },
    {
      id: "growth", title: "Relative", tone,
      value: (row) => change(row) / rows.before[row] || 0,
      format: (_, row) => formatGrowth(rows.before[row], rows.after[row]),
    },
    {
      id: "margin", title: "Margin", hint: "How far the true change may be from this one",
      value: (row) => rows.margin[row],
      format: (margin) => (isNaN(margin) ? "" : `±${format(margin)}`),
    },
    {
      id: "verdict", title: "Verdict", tone,
      value: (row) => (rows.over[row] ? 1 : rows.noise[row] ? 0 : NaN),
      format: (verdict) => ["noise", "over limit"][verdict] ?? "",
    },
  ];
}

/** @param {Changes} changes @returns {View} */
export function changesView(changes) {
  const { rows, title, subject } = changes;
  const columns = changeColumns(changes);
  const [noun, counted] = { Sites: ["site", "Calls"], Groups: ["group", "Calls"], Heap: ["stack", "Allocations"], Locks: ["lock", "Acquired"] }[title] ?? ["function", "Samples"];
  /** @type {List} */
  const list = {
    key: title, noun, size: rows.name.length, columns, sort: "-change",
    name: (row) => rows.name[row],
    names: (row) => namesIn(rows.module[row], rows.name[row].replace(`${rows.module[row]}:`, "")),
    about: `Each has its ${subject} in a typical run.`,
    details: (row) => [
      ...titleOf(rows.name[row], rows.noise[row] ? "This change may be chance." : ""),
      figureList([
        ...columns.filter(({ value }) => !isNaN(value(row)))
          .map(({ title, format, value }) => /** @type {[string, string]} */ ([title, format(value(row), row)])),
        [counted, `${formatCount(rows.count_before[row])} → ${formatCount(rows.count_after[row])}`],
      ]),
    ],
  };

  return { id: changesId(changes), title, pane: "grid", show: () => showList(list) };
}

/** @param {Changes} changes @returns {Content[][]} */
function changeFindings(changes) {
  const { rows, subject, unit, title, estimated } = changes;
  const format = markEstimate(formatterOf(unit), estimated);
  const chosen = notableChanges(rows, Number(title === "Heap" || title === "Locks"));

  if (chosen.length === 0) return [[`${title}: nothing changed by much.`]];
  return chosen.map((row) => [
    `The ${subject} of `, link(rows.name[row], { ...openView(changesId(changes)), search: "", pick: String(row) }),
    ` ${rows.after[row] > rows.before[row] ? "grew" : "shrank"} from ${format(rows.before[row])} to ${format(rows.after[row])} `,
    `(${formatGrowth(rows.before[row], rows.after[row])})`,
    rows.over[row] ? ", which is over the limit." : rows.noise[row] ? ", but that may be noise." : ".",
  ]);
}

/** @param {Comparison} comparison @returns {Content[][]} */
export function comparisonFindings({ sides: [before, after], changes }) {
  return [
    ...changes.flatMap(changeFindings),
    [`A run took ${formatTime(before.elapsed_ns)} before and ${formatTime(after.elapsed_ns)} after (${formatGrowth(before.elapsed_ns, after.elapsed_ns)}).`],
  ];
}
