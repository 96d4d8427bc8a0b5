// What the parts of the page share. Names reach the page only as text nodes or on a canvas.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function formatTime(ns) {
  if (ns === null || ns === undefined) return "–";
  const units = ["ns", "µs", "ms", "s"];
  let unit = 0;
  for (; ns >= 999.5 && unit + 1 < units.length; unit++) ns /= 1000;
  return `${ns.toFixed(ns >= 99.95 || ns === 0 ? 0 : ns >= 9.995 ? 1 : 2)} ${units[unit]}`;
}

const formatCount = (count) => count.toLocaleString("en-US");

function formatSize(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  let unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.length; unit++) bytes /= 1024;
  return `${bytes.toFixed(unit === 0 || bytes >= 99.95 ? 0 : bytes >= 9.995 ? 1 : 2)} ${units[unit]}`;
}

function formatterOf({ unit }) {
  const formatMagnitude = unit === "ns" ? formatTime : unit === "bytes" ? formatSize
    : (count) => `${formatCount(count)} ${unit}`.trim();
  return (value) => (value == null ? "–" : (value < 0 ? "-" : "") + formatMagnitude(Math.abs(value)));
}

// A sampled heap has only estimates.
const formatterOfHeap = (unit) => (value) => (data.heap.estimated ? "~" : "") + formatterOf({ unit })(value);

const formatShare = (part, whole) => `${(whole > 0 ? (100 * part) / whole : 0).toFixed(1)}%`;
const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);
const siteName = (site) => `${site.domain}:${site.name}`;

function hashOf(text) {
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 16777619);
  return hash >>> 8;
}

// The sites with the most time of their own get hues that are far apart.
const SITE_HUES = [217, 150, 275, 185, 325, 95, 245, 0];
const leadingSites = [...new Set(
  [...data.sites].sort((left, right) => right.self_ns - left.self_ns).map(siteName),
)].slice(0, SITE_HUES.length);
const hueOfSite = (name) => SITE_HUES[leadingSites.indexOf(name)] ?? 150 + (hashOf(name) % 170);

// Size a canvas for the screen, and give its context and the theme's colours.
function prepareCanvas(canvas, height) {
  const style = getComputedStyle(canvas);
  const variable = (name) => style.getPropertyValue(name).trim();
  const width = canvas.parentElement.clientWidth;
  const scale = Math.min(devicePixelRatio, 32000 / height);
  Object.assign(canvas, { width: width * scale, height: height * scale });
  canvas.style.height = `${height}px`;
  const context = canvas.getContext("2d");
  context.scale(scale, scale);
  context.font = "12px system-ui, sans-serif";
  context.textBaseline = "middle";
  const [saturation, light] = ["--frame-saturation", "--frame-light"].map(variable).map(Number);
  return {
    context, width, text: variable("--text"), quiet: variable("--quiet"), line: variable("--line"),
    frame: (hue, shade = 0) => `hsl(${hue} ${saturation}% ${light + shade}%)`,
  };
}

function drawText(context, text, x, y, room) {
  const SHORTEST_LETTER = 3;
  let shown = text.slice(0, room / SHORTEST_LETTER);
  for (let width; shown.length > 1 && (width = context.measureText(`${shown}…`).width) > room; )
    shown = shown.slice(0, Math.min(shown.length - 1, (shown.length * room) / width));
  if (shown.length > 1 || shown === text) context.fillText(shown === text ? text : `${shown}…`, x, y);
}

// linesAt gives the lines for a mouse event, or null.
function offerTip(target, linesAt) {
  const GAP = 14;
  const tip = byId("tip");
  target.addEventListener("mouseleave", () => (tip.hidden = true));
  target.addEventListener("mousemove", (event) => {
    const lines = linesAt(event);
    tip.hidden = !lines;
    if (!lines) return;
    tip.textContent = lines.join("\n");
    tip.style.left = `${Math.max(0, Math.min(event.clientX + GAP, innerWidth - tip.offsetWidth - GAP))}px`;
    tip.style.top = `${Math.min(event.clientY + GAP, innerHeight - tip.offsetHeight - GAP)}px`;
  });
}

// A button for each of the choices, of which the first is taken at once.
function offerChoices(container, choices, choose) {
  for (const choice of choices) {
    const button = container.appendChild(element("button", choice.title));
    button.addEventListener("click", () => {
      for (const other of container.children) other.setAttribute("aria-pressed", other === button);
      choose(choice);
    });
  }
  container.hidden = choices.length < 2;
  container.firstChild.click();
}

const drawings = [];
const redraw = () => drawings.forEach((draw) => draw());

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  redraw();
}

const darkScheme = matchMedia("(prefers-color-scheme: dark)");
setTheme(darkScheme.matches);
darkScheme.addEventListener("change", () => setTheme(darkScheme.matches));
byId("theme").addEventListener("click", () => setTheme(document.documentElement.dataset.theme !== "dark"));
addEventListener("resize", redraw);
addEventListener("load", redraw);
