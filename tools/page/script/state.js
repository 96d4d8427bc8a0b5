// What the page shows, kept in its address so that a reload, Back and a sent link all restore it.

/** @type {Readonly<State>} */
const DEFAULTS = { view: "", metric: "", search: "", from: "", to: "", zoom: "", invert: "", side: "", sort: "", pick: "", call: "" };
const STATE_KEYS = /** @type {(keyof State)[]} */ (Object.keys(DEFAULTS));

// Browsers limit how often the address may change.
const SETTLING_MS = 150;

/** @type {State} */
export const state = { ...DEFAULTS };

let onChange = () => {};
let settling = 0;
let drawing = 0;
let lastGesture = "";

/** @param {string} hash @returns {State} */
export function parseState(hash) {
  const given = new URLSearchParams(hash.replace(/^#/, ""));
  const parsed = { ...DEFAULTS };

  for (const key of STATE_KEYS) parsed[key] = given.get(key) ?? "";
  return parsed;
}

/** The address of the present state with `change`. @param {Partial<State>} change */
export function addressOf(change) {
  const next = { ...state, ...change };
  return `#${new URLSearchParams(STATE_KEYS.filter((key) => next[key] !== "").map((key) => [key, next[key]]))}`;
}

/** A key as an index below `size`, or -1. @param {keyof State} key @param {number} size */
export const indexIn = (key, size) => (/^\d+$/.test(state[key]) && Number(state[key]) < size ? Number(state[key]) : -1);

/** The change to another view, which has its own rows. @param {string} view */
export const openView = (view) => ({ view, sort: "", pick: "" });

function settle() {
  if (settling === 0) return;
  clearTimeout(settling);
  settling = 0;
  history.replaceState(null, "", addressOf({}));
}

/** The changes of one `gesture`, such as typing or dragging, are one step of the history.
 * @param {Partial<State>} change @param {string} gesture */
export function go(change, gesture = "") {
  if (addressOf(change) === addressOf({})) return;
  if (gesture !== "" && gesture === lastGesture) {
    Object.assign(state, change);
    settling ||= window.setTimeout(settle, SETTLING_MS);
    drawing ||= requestAnimationFrame(() => {
      drawing = 0;
      onChange();
    });
    return;
  }
  settle();
  lastGesture = gesture;
  Object.assign(state, change);
  history.pushState(null, "", addressOf({}));
  onChange();
}

/** @param {() => void} listener is called now, and after every change */
export function followState(listener) {
  const restore = () => {
    clearTimeout(settling);
    settling = 0;
    lastGesture = "";
    Object.assign(state, parseState(location.hash));
    listener();
  };

  onChange = listener;
  addEventListener("popstate", restore);
  restore();
}
