// Numbers as text, and times from text. What is unknown is NaN, and is shown as a dash.

const UNKNOWN = "–";
const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
/** @type {[string, number][]} */
const TIME_UNITS = [["s", 1e9], ["ms", 1e6], ["µs", 1e3], ["ns", 1]];
/** @type {[string, number][]} */
const SIZE_UNITS = [["TiB", 2 ** 40], ["GiB", 2 ** 30], ["MiB", 2 ** 20], ["KiB", 2 ** 10], ["B", 1]];

/** @param {number} value */
export const formatCount = (value) => (Number.isFinite(value) ? GROUPED.format(value) : UNKNOWN);

/** @param {number} value */
export function formatNumber(value) {
  const isFraction = Math.abs(value) < 1000 && !Number.isInteger(value);
  return isFraction ? String(Number(value.toPrecision(3))) : formatCount(value);
}

/** Three digits, in the largest unit that leaves one before the point.
 * @param {number} value @param {[string, number][]} units */
function formatScaled(value, units) {
  if (!Number.isFinite(value)) return UNKNOWN;

  const [unit, size] = units.find(([, size]) => Math.abs(value) >= size * 0.9995) ?? units[units.length - 1];
  const scaled = value / size;
  const isWhole = Math.abs(scaled) >= 99.95 || (size === 1 && Number.isInteger(scaled));
  return `${isWhole ? formatCount(scaled) : scaled.toFixed(Math.abs(scaled) >= 9.995 ? 1 : 2)} ${unit}`;
}

/** @param {number} ns */
export const formatTime = (ns) => formatScaled(ns, TIME_UNITS);

/** @param {number} bytes */
export const formatSize = (bytes) => formatScaled(Math.round(bytes), SIZE_UNITS);

/** A part is never shown as nothing, nor as the whole.
 * @param {number} part @param {number} whole */
export function formatShare(part, whole) {
  const percent = (100 * part) / whole;

  if (!Number.isFinite(percent)) return UNKNOWN;
  if (percent === 0) return "0%";
  if (Math.abs(percent - 100) < 1e-9) return "100%";
  if (percent >= 99.95 && percent < 100) return ">99.9%";
  if (Math.abs(percent) >= 0.995) return `${percent.toFixed(1)}%`;
  return `${percent.toFixed(Math.min(1 - Math.floor(Math.log10(Math.abs(percent))), 20))}%`;
}

/** @param {string} unit @returns {Formatter} */
export function formatterOf(unit) {
  if (unit === "ns") return formatTime;
  return unit === "bytes" ? formatSize : formatNumber;
}

/** @param {Formatter} format @param {boolean} isEstimate @returns {Formatter} */
export const markEstimate = (format, isEstimate) => (value) =>
  (isEstimate && Math.abs(value) > 0 ? "~" : "") + format(value);

/** @param {Formatter} format @param {number} change */
export const formatChange = (format, change) => (change > 0 ? "+" : change < 0 ? "−" : "") + format(Math.abs(change));

/** @param {number} before @param {number} after */
export function formatGrowth(before, after) {
  if (before === after) return "0%";
  if (before === 0 || after === 0) return before === 0 ? "new" : "gone";
  if (after >= 10 * before && before > 0) return `×${formatNumber(Number((after / before).toPrecision(3)))}`;
  return formatChange((change) => formatShare(change, Math.abs(before)), after - before);
}

/** @param {number} count @param {string} noun */
export const countOf = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** A point in time, with the digits that tell it from one `precision` away.
 * @param {number} ns @param {number} precision */
export function formatMoment(ns, precision) {
  if (ns === 0) return "0 s";

  const [unit, size] = TIME_UNITS.find(([, size]) => Math.abs(ns) >= size) ?? TIME_UNITS[3];
  const decimals = Math.ceil(Math.log10(size / Math.max(precision, 1)) - 1e-9);
  return `${(ns / size).toFixed(Math.max(decimals, 0))} ${unit}`;
}

/** As the command's options take it, such as "1.5s" or "20 us". NaN for anything else.
 * @param {string} text */
export function parseTime(text) {
  const [, number, unit] = /^\s*(\d+\.?\d*|\.\d+)\s*(s|ms|[uµμ]s|ns|)\s*$/i.exec(text) ?? [];
  const name = (unit || "s").toLowerCase().replace(/[uμ]/, "µ");
  return Number(number) * (TIME_UNITS.find(([known]) => known === name)?.[1] ?? NaN);
}

/** The least of 1, 2 and 5 times a power of ten that is at least `least`.
 * @param {number} least */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * ([1, 2, 5].find((step) => step * power >= least) ?? 10);
}
