// Elements, links, the tip, and canvases. Names only ever become text nodes.
import { addressOf, go } from "./state.js";

const TIP_GAP = 14;

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Content | Content[]} content @param {string} className */
export function element(tag, content = [], className = "") {
  const made = document.createElement(tag);

  made.append(...[content].flat());
  if (className !== "") made.className = className;
  return made;
}

/** @param {Content} content @param {Partial<State>} change */
export function link(content, change) {
  const made = element("a", content);

  made.href = addressOf(change);
  made.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(change);
    document.querySelector("main")?.scrollIntoView({ block: "nearest" });
  });
  return made;
}

/** @param {string} title @param {() => void} action @param {{pressed?: boolean, disabled?: boolean}} options */
export function button(title, action, { pressed, disabled = false } = {}) {
  const made = element("button", title);

  made.type = "button";
  made.disabled = disabled;
  if (pressed !== undefined) made.setAttribute("aria-pressed", String(pressed));
  made.addEventListener("click", action);
  return made;
}

/** Replace the content of `parent`. If the focus was in there, it stays at the same place.
 * @param {HTMLElement} parent @param {Content[]} content */
export function refill(parent, content) {
  const stops = () => [...parent.querySelectorAll("a, button")];
  const focused = stops().findIndex((stop) => stop === document.activeElement);

  parent.replaceChildren(...content);
  if (focused < 0) return;

  const stop = /** @type {HTMLElement | undefined} */ (stops()[focused]);
  const isUsable = stop !== undefined && !stop.matches(":disabled") && parent.tabIndex < 0;
  const fallback = parent.tabIndex >= 0 ? parent : document.querySelector(".surface:not([hidden])");

  /** @type {HTMLElement | null} */ (isUsable ? stop : fallback)?.focus({ preventScroll: true });
}

/** What stands around the pane of a view. What is not given is emptied.
 * @param {{caption: Content[], details: Content[], keys: string, controls?: Content[], legend?: [string, string][], scope?: string}} parts */
export function surround({ caption, details, keys, controls = [], legend = [], scope = "" }) {
  refill(byId("caption"), caption);
  refill(byId("details"), details);
  refill(byId("controls"), controls);
  byId("keys").textContent = keys;
  byId("scope").textContent = scope;
  byId("scope").hidden = scope === "";
  byId("legend").replaceChildren(...legend.map(([title, color]) => {
    const swatch = element("i");

    swatch.style.background = color;
    return element("li", [swatch, title]);
  }));
}

/** For a screen reader, of what the keyboard has reached. @param {string[]} lines */
export function speak(lines) {
  byId("spoken").textContent = lines.join(". ");
}

export function hideTip() {
  byId("tip").hidden = true;
}

/** @param {string[]} lines @param {{clientX: number, clientY: number}} at */
function showTip(lines, { clientX, clientY }) {
  const tip = byId("tip");

  tip.replaceChildren(...lines.map((line) => element("div", line)));
  tip.hidden = lines.length === 0;
  tip.style.left = "0";

  const fitsBelow = clientY + TIP_GAP + tip.offsetHeight < innerHeight;
  const furthest = document.documentElement.clientWidth - tip.offsetWidth - TIP_GAP / 2;

  tip.style.left = `${Math.max(Math.min(clientX + TIP_GAP, furthest), 0)}px`;
  tip.style.top = `${Math.max(fitsBelow ? clientY + TIP_GAP : clientY - TIP_GAP - tip.offsetHeight, 0)}px`;
}

/** @param {HTMLElement} target @param {(event: PointerEvent) => string[]} describe */
export function giveTips(target, describe) {
  target.addEventListener("pointermove", (event) => showTip(event.buttons === 0 ? describe(event) : [], event));
  for (const type of ["pointerleave", "pointercancel"]) target.addEventListener(type, hideTip);
}

/** @param {HTMLElement} target @param {Record<string, () => void>} actions by key */
export function bindKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    if (event.target !== target || event.altKey || event.ctrlKey || event.metaKey || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  });
}

/** Clear `canvas`, with a pixel for each of the screen's.
 * @param {HTMLCanvasElement} canvas @param {number} height */
export function startDrawing(canvas, height) {
  canvas.style.height = `${height}px`;

  const width = Math.max(canvas.clientWidth, 1);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  context.textBaseline = "middle";
  return { context, width };
}

/** @param {HTMLElement} surface */
export const canvasOf = (surface) => /** @type {HTMLCanvasElement} */ (surface.querySelector("canvas"));

/** A drawing may be taller than a canvas can be, so the canvas has only the part in sight.
 * @param {HTMLElement} surface @param {number} height of the whole drawing */
export function startScrolledDrawing(surface, height) {
  /** @type {HTMLElement} */ (surface.firstElementChild).style.height = `${height}px`;

  const { context, width } = startDrawing(canvasOf(surface), surface.clientHeight);

  context.translate(0, -surface.scrollTop);
  return { context, width, top: surface.scrollTop, bottom: surface.scrollTop + surface.clientHeight };
}

/** Scroll as little as shows from `top` to `bottom`.
 * @param {HTMLElement} surface @param {number} top @param {number} bottom */
export function reveal(surface, top, bottom) {
  surface.scrollTop = Math.min(Math.max(surface.scrollTop, bottom - surface.clientHeight), top);
}

/** As much of `text` as fits.
 * @param {CanvasRenderingContext2D} context @param {string} text
 * @param {number} x @param {number} y @param {number} width */
export function drawText(context, text, x, y, width) {
  const leastWidth = 22;
  const narrowestLetter = 3;

  if (width < leastWidth) return;

  let shown = text.slice(0, width / narrowestLetter);

  for (let length = shown.length, needed; length > 1 && (needed = context.measureText(shown).width) > width;) {
    length = Math.min(Math.floor((length * width) / needed), length - 1);
    shown = `${text.slice(0, length)}…`;
  }
  context.fillText(shown, x, y);
}
