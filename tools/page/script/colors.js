// The look of frames: a range of hues for each language, and red and blue for changes.
import { data, functionName } from "./data.js";
import { drawText } from "./dom.js";

/** @type {Record<string, [number, number]>} the first hue, and how many there are */
const HUES = { "traced call": [175, 85], "native code": [8, 42], "python": [85, 55], "jit": [275, 25] };
// Where all functions are sites, hues need not tell the kinds apart.
if (data.functions.kind.every((kind) => kind === "site" || kind === "cut")) HUES["traced call"] = [15, 275];

const OTHER_HUES = /** @type {[number, number]} */ ([52, 20]);
const PLACEHOLDER = "no code";
const WORSE_HUE = 4;
const BETTER_HUE = 214;

export const theme = { text: "", quiet: "", line: "", card: "", accent: "", match: "", heap: "", busy: "", lost: "", page: "" };

let frameLight = 0;
let frameSaturation = 0;
/** @type {string[]} */
let functionColors = [];

/** @param {string} name "light" or "dark" */
export function setTheme(name) {
  document.documentElement.dataset.theme = name;

  const style = getComputedStyle(document.documentElement);

  for (const key of /** @type {(keyof typeof theme)[]} */ (Object.keys(theme))) theme[key] = style.getPropertyValue(`--${key}`);
  frameLight = Number(style.getPropertyValue("--frame-light"));
  frameSaturation = Number(style.getPropertyValue("--frame-saturation"));
  functionColors = [];
}

/** @param {number} label */
function familyOf(label) {
  const kind = data.functions.kind[label];

  if (label < 0 || kind === "cut") return PLACEHOLDER;
  if (kind === "site") return "traced call";
  return kind === "native" ? "native code" : kind;
}

/** @param {string} family @param {number} shade from 0 to 1 */
function familyColor(family, shade) {
  const [first, count] = Object.hasOwn(HUES, family) ? HUES[family] : OTHER_HUES;
  return `hsl(${first + shade * count} ${family === PLACEHOLDER ? 0 : frameSaturation}% ${frameLight}%)`;
}

/** The same name has the same colour in every view. @param {number} label */
export function functionColor(label) {
  if (label < 0) return theme.line;
  if (functionColors[label] === undefined) {
    let hash = 0;

    for (const character of data.functions.name[label]) hash = Math.imul(hash ^ character.charCodeAt(0), 2654435761);
    functionColors[label] = familyColor(familyOf(label), (hash >>> 0) / 2 ** 32);
  }
  return functionColors[label];
}

/** @param {number[]} labels @returns {[string, string][]} */
export function familyLegend(labels) {
  const families = new Set(labels.map(familyOf));

  families.delete(PLACEHOLDER);
  if (families.size === 1 && families.has("traced call")) return [];
  return [...families].sort().map((family) => [family, familyColor(family, 0.5)]);
}

/** @param {number} change from -1, for what is gone, to 1, for what is new */
export function changeColor(change) {
  const strength = Math.min(Math.abs(change), 1) ** 0.7;
  const light = frameLight > 50 ? 91 - 17 * strength : 23 + 12 * strength;
  return `hsl(${change > 0 ? WORSE_HUE : BETTER_HUE} ${80 * strength}% ${light}%)`;
}

/** A site loses its domain before any of its name.
 * @param {CanvasRenderingContext2D} context @param {number} label @param {string} suffix
 * @param {number} x @param {number} y @param {number} width */
export function drawName(context, label, suffix, x, y, width) {
  const isLong = label >= 0 && context.measureText(functionName(label)).width > width;

  drawText(context, (isLong ? data.functions.name[label] : functionName(label)) + suffix, x, y, width);
}
