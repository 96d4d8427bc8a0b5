// The table of functions in the chosen metric.
import { currentGraph, data, functionName, graphSubject, namesOf, profileOf } from "./data.js";
import { functionDetails, rangeWarning } from "./details.js";
import { formatChange, formatShare } from "./format.js";
import { showList } from "./grid.js";

/** @param {import("./data.js").Profile} profile @param {string} title
 * @param {number[]} values @param {number[]} before @returns {Column[]} */
function valueColumns({ format, tree }, title, values, before) {
  const id = title.toLowerCase();
  /** @param {number} label */
  const value = (label) => values[label];
  /** @param {number} label */
  const change = (label) => values[label] - before[label];

  return [
    { id, title, value, format },
    data.comparison
      ? {
        id: `${id}-change`, title: "Change", value: change, sortsBySize: true,
        format: (amount) => formatChange(format, amount), tone: (label) => toneOf(change(label)),
      }
      : { id: `${id}-share`, title: `${title} %`, value, format: (amount) => formatShare(amount, tree.total[0]) },
  ];
}

/** The class of a change. @param {number} change */
export const toneOf = (change) => (change > 0 ? "worse" : change < 0 ? "better" : "");

export function showFunctions() {
  const profile = profileOf(currentGraph());
  const { flat, format, graph } = profile;
  const columns = [
    ...valueColumns(profile, "Self", flat.own, flat.before),
    ...valueColumns(profile, "Total", flat.total, flat.totalBefore),
  ];

  if (profile.tree.totalWaiting[0] > 0) columns.push({ id: "waiting", title: "Waiting", value: (label) => flat.waiting[label], format });
  showList({
    key: `functions ${profile.key}`, noun: "function", size: flat.own.length, columns,
    sort: data.comparison ? "-self-change" : "-self",
    name: functionName,
    names: namesOf,
    has: (label) => flat.present[label] === 1,
    about: `Self is a function's own part of the ${graphSubject(graph)}; Total adds that of what it calls.`,
    details: (label) => functionDetails(profile, label),
  }, rangeWarning(graph));
}
