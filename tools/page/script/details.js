// The parts of the panel beside a view: figures, stacks, and a function's callers and callees.
import { currentRange, data, functionName, graphId, graphSubject, isNarrowed, timed } from "./data.js";
import { element, link } from "./dom.js";
import { formatChange, formatCount, formatGrowth, formatShare, formatTime } from "./format.js";
import { openView } from "./state.js";
import { neighbours } from "./tree.js";

const MOST_NEIGHBOURS = 50;

/** @param {string} name @param {string} place */
export const titleOf = (name, place = "") => [element("h3", name), element("p", place, "quiet")];

/** @param {string} file @param {number} line */
export const locationOf = (file, line) => (file !== "" && line > 0 ? `${file}:${line}` : file);

/** @param {[string, Content][]} figures */
export const figureList = (figures) =>
  element("dl", figures.flatMap(([title, value]) => [element("dt", title), element("dd", value)]));

/** @param {string[]} frames the innermost first */
export const stackList = (frames) => element("ol", frames.map((frame, i) => element("li", (i > 0 ? "← " : "") + frame)));

/** What the time range lacks of `spans`, or "". @param {Spans} spans */
export function lossWarning({ known, areCalls }) {
  const { from, to } = currentRange();
  const when = [from < known.from && `before ${formatTime(known.from)}`, to > known.to && `after ${formatTime(known.to)}`].filter(Boolean);

  if (!isNarrowed() || when.length === 0) return "";
  return `This time range is incomplete: ${areCalls ? "calls" : "samples"} ${when.join(" and ")} were overwritten or lost.`;
}

/** How the time range fails to narrow `graph`, or "". @param {Graph} graph */
export function rangeWarning(graph) {
  const spans = timed[graphId(graph)];

  if (spans) return lossWarning(spans);
  if (!isNarrowed()) return "";
  return `This is the whole recording, not the time range: the page has no times for the ${graphSubject(graph)}.`;
}

/** A value with its share; in a comparison, with its change.
 * @param {import("./data.js").Profile} profile @param {number} value @param {number} before */
export function describeValue({ format, tree }, value, before) {
  if (!data.comparison) return `${format(value)} (${formatShare(value, tree.total[0])})`;
  return `${format(before)} → ${format(value)} (${formatGrowth(before, value)})`;
}

/** @param {import("./data.js").Profile} profile @param {number} label @param {"callers" | "callees"} direction */
function neighbourList({ tree, flat, format, graph }, label, direction) {
  const all = neighbours(tree, label, direction);
  const items = all.slice(0, MOST_NEIGHBOURS).map((other) => {
    const share = formatShare(other.total, flat.total[label]);
    const change = { ...openView("functions"), metric: graphId(graph), pick: String(other.label) };
    const figure = `${format(other.total)} · ${data.comparison ? formatChange(format, other.total - other.before) : share}`;
    const item = element("li", [link(functionName(other.label), change), element("span", figure)], "share");

    item.style.setProperty("--share", `${(100 * other.total) / flat.total[label] || 0}%`);
    return item;
  });
  const rest = all.length > items.length ? `and ${formatCount(all.length - items.length)} more` : "";

  return [
    element("h4", direction === "callers" ? "Callers" : "Callees"),
    element("ul", items, direction),
    element("p", all.length === 0 ? "None recorded." : rest, "quiet"),
  ];
}

/** @param {import("./data.js").Profile} profile @param {number} label */
export const callersAndCallees = (profile, label) =>
  [...neighbourList(profile, label, "callers"), ...neighbourList(profile, label, "callees")];

/** Over all the paths that it is on. @param {import("./data.js").Profile} profile @param {number} label */
export function functionDetails(profile, label) {
  const { flat, format, graph } = profile;
  const { module, file, line } = data.functions;
  const site = data.recording?.sites.label.indexOf(label) ?? -1;
  /** @type {[string, Content][]} */
  const figures = [
    ["Total, on all paths", describeValue(profile, flat.total[label], flat.totalBefore[label])],
    ["Self", describeValue(profile, flat.own[label], flat.before[label])],
  ];

  if (flat.waiting[label] > 0) figures.push(["Waiting, of the total", format(flat.waiting[label])]);
  if (graph.is_time && flat.count[label] > 0 && !data.comparison)
    figures.push([graph.measure === "calls" ? "Calls" : "Own samples", formatCount(flat.count[label])]);
  if (site >= 0) figures.push(["Its calls", link("durations and the slowest", { ...openView("sites"), pick: String(site) })]);
  return [
    ...titleOf(functionName(label), [locationOf(file[label], line[label]), module[label]].filter(Boolean).join(" · ")),
    figureList(figures),
    ...callersAndCallees(profile, label),
  ];
}
