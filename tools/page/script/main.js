// The page as a whole: its heading, the views that this recording has, and the choice among them.
import { changesView, comparisonFindings } from "./changes.js";
import { setTheme } from "./colors.js";
import { currentGraph, data, graphId, graphSubject, timed } from "./data.js";
import { byId, element, hideTip, inputById, link, refill } from "./dom.js";
import { recordingFindings } from "./findings.js";
import { showFlame } from "./flame.js";
import { countOf, formatTime } from "./format.js";
import { showFunctions } from "./functions.js";
import { listViews } from "./lists.js";
import { hasOverview, showOverview } from "./overview.js";
import { showSites } from "./sites.js";
import { followState, go, openView, state } from "./state.js";
import { showTimeline } from "./timeline.js";

const { recording, comparison } = data;

function availableViews() {
  /** @type {View[]} */
  const views = [];

  if (data.graphs.length > 0) {
    views.push({ id: "flame", title: "Flame graph", pane: "flame", hasMetric: true, show: showFlame });
    views.push({ id: "functions", title: "Functions", pane: "grid", hasMetric: true, show: showFunctions });
  }
  if (recording?.sites.label.length) views.push({ id: "sites", title: "Sites", pane: "grid", show: () => showSites(recording) });
  if (timed.time ?? timed.samples) views.push({ id: "timeline", title: "Timeline", pane: "timeline", show: showTimeline });
  return [...views, ...(recording ? listViews(recording.report) : []), ...comparison?.changes.map(changesView) ?? []];
}

const views = availableViews();

/** A deadlock comes first. A flame graph of calls that hardly nest says less than their table. */
function firstView() {
  const [graph] = data.graphs;
  const isFlat = graph?.measure === "calls" && graph.nodes.parent.every((parent) => parent <= 0 || graph.nodes.parent[parent] <= 0);
  const wanted = [
    recording?.report.hang?.cycles.length && "waiting",
    graph?.measure === "locks" && "locks",
    isFlat && "files",
    isFlat && "groups",
    isFlat && "sites",
  ];

  return wanted.map((id) => views.find((view) => view.id === id)).find(Boolean) ?? views[0];
}

const defaultView = firstView();

/** @param {Process[]} processes */
const mainProcess = (processes) => processes.reduce((best, next) => (next.duration_ns > best.duration_ns ? next : best));

/** @param {Recording} recording */
function recordingHeading({ report, span_ns: span, threads, sites }) {
  const { command, pid, host } = mainProcess(report.processes);
  const processes = new Set(report.processes.map(({ pid, host }) => `${pid} ${host}`)).size;
  const calls = sites.count.reduce((sum, count) => sum + count, 0);
  const threadCount = new Set(threads.tid.map((tid, thread) => `${tid} ${threads.process[thread]}`)).size;

  return {
    command,
    facts: [
      `pid ${pid} on ${host}`,
      formatTime(span),
      report.job ? countOf(report.job.ranks, "rank") : processes > 1 && `${processes} processes`,
      threadCount > 0 && countOf(threadCount, "thread"),
      calls > 0 && `${countOf(calls, "call")} at ${countOf(sites.count.length, "site")}`,
      report.sampling?.samples && countOf(report.sampling.samples, "sample"),
    ],
  };
}

/** @param {Comparison} comparison */
function comparisonHeading({ sides }) {
  const [before, after] = sides.map(({ processes }) => mainProcess(processes).command);

  return {
    command: before === after ? after : `${before} → ${after}`,
    facts: [`A comparison of ${countOf(sides[0].runs, "run")} before and ${countOf(sides[1].runs, "run")} after`],
  };
}

function showSummary() {
  const compared = /** @type {Comparison} */ (comparison);
  const { command, facts } = recording ? recordingHeading(recording) : comparisonHeading(compared);
  const findings = recording ? recordingFindings(recording) : comparisonFindings(compared);

  document.title = `${command} – calltap`;
  byId("command").textContent = command;
  byId("facts").textContent = facts.filter(Boolean).join(" · ");
  byId("findings").append(...findings.map((finding) => element("li", finding)));
  byId("findings-card").hidden = findings.length === 0;
  byId("notes-card").querySelector("h2")?.append(` (${byId("notes").childElementCount})`);
  byId("notes-card").hidden = byId("notes").childElementCount === 0;
  byId("metric").append(...data.graphs.map((graph) => new Option(graphSubject(graph), graphId(graph))));
}

function showState() {
  const current = views.find((view) => view.id === state.view) ?? defaultView;

  hideTip();
  if (hasOverview) showOverview();
  if (!current) return;
  refill(byId("tabs"), views.map((view) => {
    const tab = link(view.title, openView(view.id));

    if (view === current) tab.setAttribute("aria-current", "page");
    return tab;
  }));
  for (const pane of ["flame", "timeline", "grid"]) byId(pane).hidden = pane !== current.pane;
  byId("metric-label").hidden = !current.hasMetric;
  if (current.hasMetric) inputById("metric").value = graphId(currentGraph());
  if (inputById("search").value !== state.search) inputById("search").value = state.search;
  current.show();
}

/** @param {boolean} isDark */
function changeTheme(isDark) {
  setTheme(isDark ? "dark" : "light");
  showState();
}

const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const mainCard = /** @type {HTMLElement} */ (document.querySelector("main"));

setTheme(darkScheme.matches ? "dark" : "light");
showSummary();
byId("status").hidden = true;
byId("overview").hidden = !hasOverview;
mainCard.hidden = views.length === 0;
followState(showState);

darkScheme.addEventListener("change", () => changeTheme(darkScheme.matches));
byId("theme").addEventListener("click", () => changeTheme(document.documentElement.dataset.theme !== "dark"));
byId("metric").addEventListener("change", () => go({ metric: inputById("metric").value, zoom: "" }));
byId("search").addEventListener("input", () => go({ search: inputById("search").value, pick: "" }, "search"));
addEventListener("resize", showState);
addEventListener("scroll", hideTip, true);
addEventListener("keydown", (event) => {
  hideTip();
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  byId("search").focus();
});
