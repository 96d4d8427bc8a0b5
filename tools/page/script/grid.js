// A sorted, searched table. Only the rows in sight exist, so its length does not matter.
import { isNarrowed, lastResult } from "./data.js";
import { bindKeys, button, byId, element, refill, reveal, speak, surround } from "./dom.js";
import { compileSearch, searchHint } from "./filter.js";
import { countOf, formatCount } from "./format.js";
import { go, indexIn, state } from "./state.js";

// As in page.css.
const ROW_HEIGHT = 26;
const HEAD_HEIGHT = 28;
const SPARE_ROWS = 8;
const LEAST_NAME_WIDTH = 20; // in digits
const KEPT_END = 8; // characters

const grid = byId("grid");
const table = /** @type {HTMLTableElement} */ (grid.querySelector("table"));
const nameOrder = new Intl.Collator("en", { numeric: true });

/** @typedef {{list: List, rows: number[], all: number, columns: Column[], widths: number[], lead?: Column, most: number}} Arrangement */

/** @type {(key: string, compute: () => Arrangement) => Arrangement} */
const lastArrangement = lastResult();
/** @type {Arrangement} */
let arranged;
let picked = -1;

/** A column's id, after "-" for the most first. @param {List} list */
function sortOf(list) {
  const id = state.sort.replace(/^-/, "");
  const isKnown = id === "name" || list.columns.some((column) => column.id === id);
  const sort = isKnown ? state.sort : list.sort;
  return { id: sort.replace(/^-/, ""), sign: sort.startsWith("-") ? -1 : 1 };
}

/** What is unknown comes last either way. @param {List} list @param {number[]} rows */
function sortRows(list, rows) {
  const { id, sign } = sortOf(list);
  const column = list.columns.find((column) => column.id === id);
  const keys = new Float64Array(list.size);

  if (!column) {
    const names = Array.from(keys, (_, row) => list.name(row));
    return rows.sort((a, b) => sign * nameOrder.compare(names[a], names[b]));
  }
  for (const row of rows) keys[row] = sign * (column.sortsBySize ? Math.abs(column.value(row)) : column.value(row) ?? NaN);
  return rows.sort((a, b) => Number(isNaN(keys[a])) - Number(isNaN(keys[b])) || keys[a] - keys[b] || 0);
}

/** In digits, so that none is ever cut; 0 if no row has a value.
 * @param {Column} column @param {number[]} rows */
function widthOf(column, rows) {
  const usualWidth = 8;
  const known = rows.filter((row) => !isNaN(column.value(row) ?? NaN));

  if (known.length === 0) return 0;

  const largest = known.reduce((a, b) => (Math.abs(column.value(b)) > Math.abs(column.value(a)) ? b : a));
  const lengths = [largest, ...known.slice(0, 200)].map((row) => column.format(column.value(row), row).length);
  return Math.max(usualWidth, column.title.length + 1, ...lengths) + 2;
}

/** @param {List} list @returns {Arrangement} */
function arrange(list) {
  const all = Array.from({ length: list.size }, (_, row) => row).filter((row) => list.has?.(row) ?? true);
  const matches = compileSearch(state.search);
  const rows = state.search.trim() === "" ? all : all.filter((row) => matches(list.name(row), list.names(row)));
  const widths = list.columns.map((column) => widthOf(column, all));
  const lead = list.columns.find((column) => column.id === sortOf(list).id);

  grid.scrollTop = 0;
  return {
    list, rows: sortRows(list, rows), all: all.length, lead,
    columns: list.columns.filter((_, i) => widths[i] > 0),
    widths: widths.filter((width) => width > 0),
    most: rows.reduce((most, row) => Math.max(most, Math.abs(lead?.value(row) || 0)), 0),
  };
}

/** @param {{id: string, title: string, hint?: string}} column */
function headCell({ id, title, hint = "" }) {
  const sort = sortOf(arranged.list);
  const isSorted = sort.id === id;
  const putsMostFirst = isSorted ? sort.sign > 0 : id !== "name";
  const arrow = sort.sign < 0 ? " ↓" : " ↑";
  const cell = element("th", button(title + (isSorted ? arrow : ""), () => go({ sort: (putsMostFirst ? "-" : "") + id })));

  cell.title = hint;
  if (isSorted) cell.setAttribute("aria-sort", sort.sign < 0 ? "descending" : "ascending");
  return cell;
}

function drawHead() {
  const { list, columns, widths } = arranged;
  const sizes = widths.map((width) => Object.assign(element("col"), { style: `width: ${width}ch` }));
  const name = { id: "name", title: list.noun[0].toUpperCase() + list.noun.slice(1) };

  table.style.minWidth = `${widths.reduce((sum, width) => sum + width, LEAST_NAME_WIDTH)}ch`;
  table.querySelector("colgroup")?.replaceChildren(element("col"), ...sizes);
  refill(/** @type {HTMLElement} */ (table.tHead), [element("tr", [name, ...columns].map(headCell))]);
}

/** One that does not fit loses its middle, since paths and the names of one library start alike.
 * @param {string} name */
function shortenable(name) {
  const characters = [...name];
  const parts = [characters.slice(0, -KEPT_END), characters.slice(-KEPT_END)];

  return element("div", parts.map((part) => element("span", part.join(""))), "name");
}

/** @param {number} row */
function rowElement(row) {
  const { list, columns, lead, most } = arranged;
  const name = element("td", shortenable(list.name(row)), "share");
  const cells = columns.map((column) => element("td", column.format(column.value(row) ?? NaN, row), column.tone?.(row)));
  const made = element("tr", [name, ...cells], "row");

  name.title = list.name(row);
  name.style.setProperty("--share", `${(100 * Math.abs(lead?.value(row) ?? 0)) / most || 0}%`);
  made.addEventListener("click", () => go({ pick: String(row) }));
  if (row === picked) made.setAttribute("aria-current", "true");
  return made;
}

function drawRows() {
  const { rows } = arranged;
  const first = Math.max(Math.floor(grid.scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
  const last = Math.min(first + Math.ceil(innerHeight / ROW_HEIGHT) + 2 * SPARE_ROWS, rows.length);
  /** @param {number} count */
  const spacer = (count) => Object.assign(element("tr"), { style: `height: ${count * ROW_HEIGHT}px` });

  table.tBodies[0].replaceChildren(spacer(first), ...rows.slice(first, last).map(rowElement), spacer(rows.length - last));
}

/** @param {List} list @param {string} warning what is amiss with it within a time range */
export function showList(list, warning = "") {
  arranged = lastArrangement(JSON.stringify([list.key, state.sort, state.search]), () => arrange(list));

  const { rows, all } = arranged;
  const chosen = indexIn("pick", list.size);
  const count = rows.length < all ? `${formatCount(rows.length)} of ${countOf(all, list.noun)} match` : countOf(all, list.noun);

  picked = chosen >= 0 ? chosen : rows[0] ?? -1;
  drawHead();
  drawRows();

  const place = rows.indexOf(chosen);

  if (place >= 0) reveal(grid, place * ROW_HEIGHT, HEAD_HEIGHT + (place + 1) * ROW_HEIGHT);
  surround({
    caption: [element("b", `${count}.`), (rows.length === 0 && searchHint(state.search)) || ` ${list.about}`],
    details: picked >= 0 ? list.details(picked) : [],
    keys: "Click a heading to sort. Keys: ↑ ↓, Page Up, Page Down, Home and End choose a row.",
    scope: isNarrowed() ? warning : "",
  });
}

/** @param {number} distance in rows */
function movePick(distance) {
  const { rows, list } = arranged;

  picked = rows[Math.min(Math.max(rows.indexOf(picked) + distance, 0), rows.length - 1)] ?? -1;
  if (picked < 0) return;
  speak([list.name(picked)]);
  go({ pick: String(picked) }, "pick");
}

grid.addEventListener("scroll", drawRows);
bindKeys(grid, {
  ArrowDown: () => movePick(1),
  ArrowUp: () => movePick(-1),
  PageDown: () => movePick(Math.floor(grid.clientHeight / ROW_HEIGHT) - 1),
  PageUp: () => movePick(1 - Math.floor(grid.clientHeight / ROW_HEIGHT)),
  Home: () => movePick(-Infinity),
  End: () => movePick(Infinity),
});
