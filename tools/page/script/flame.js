// The flame graph, with callers above callees. A search marks frames, and never dims the others.
import { changeColor, familyLegend, drawName, functionColor, theme } from "./colors.js";
import { currentGraph, data, functionName, graphSubject, lastResult, profileOf, searchMatches } from "./data.js";
import { describeValue, functionDetails, rangeWarning } from "./details.js";
import { bindKeys, button, byId, canvasOf, element, giveTips, refill, reveal, speak, startScrolledDrawing, surround } from "./dom.js";
import { searchHint } from "./filter.js";
import { formatShare } from "./format.js";
import { go, state } from "./state.js";
import { followLabels, invert, matchedTotals, pathTo } from "./tree.js";

const FRAME_HEIGHT = 20;
const NARROWEST_FRAME = 0.5; // in pixels
const LEAST_FLAME_ROWS = 8;

/** @typedef {{node: number, depth: number, left: number, width: number}} Box from 0 to 1 across */

const flame = byId("flame");
/** @type {(key: string, compute: () => Tree) => Tree} */
const lastInverted = lastResult();
/** @type {ReturnType<typeof planFlame>} */
let scene;
let cursor = 0; // the node that the keyboard is at
let sceneKey = "";

/** The frames under `least` wide are kept apart, and what they call is left out.
 * @param {Tree} tree @param {number[]} total @param {number} zoom @param {number} least */
function layOut(tree, total, zoom, least) {
  /** @type {Box[]} */
  const boxes = [0, ...pathTo(tree, zoom)].map((node, depth) => ({ node, depth, left: 0, width: 1 }));
  /** @type {Box[]} */
  const narrow = [];

  for (let next = boxes.length - 1; next < boxes.length; next++) {
    const { node, depth } = boxes[next];
    let left = boxes[next].left;

    for (const child of tree.children[node]) {
      const width = Math.max(total[child] / total[zoom], 0) || 0;

      if (width > 0) (width >= least ? boxes : narrow).push({ node: child, depth: depth + 1, left, width });
      left += width;
    }
  }
  return { boxes, narrow };
}

function planFlame() {
  const profile = profileOf(currentGraph());
  const tree = state.invert ? lastInverted(profile.key, () => invert(profile.tree)) : profile.tree;
  const total = state.side === "before" && data.comparison ? tree.totalBefore : tree.total;
  const zoom = followLabels(tree, state.zoom === "" ? [] : state.zoom.split(".").map(Number));
  const matches = searchMatches();
  const { boxes, narrow } = layOut(tree, total, zoom, NARROWEST_FRAME / flame.clientWidth);

  return {
    profile, tree, total, zoom, matches, boxes, narrow,
    matched: matches && matchedTotals(tree, total, (label) => matches[label]),
  };
}

/** @param {number} node */
function frameColor(node) {
  const { tree } = scene;

  if (scene.matches?.[tree.label[node]]) return theme.match;
  if (!data.comparison) return functionColor(tree.label[node]);
  return changeColor((tree.total[node] - tree.totalBefore[node]) / Math.max(tree.total[node], tree.totalBefore[node]) || 0);
}

function drawFlame() {
  const { tree, boxes, narrow, matched } = scene;
  const rows = Math.max(boxes[boxes.length - 1].depth + 2, LEAST_FLAME_ROWS);
  const { context, width, top, bottom } = startScrolledDrawing(flame, rows * FRAME_HEIGHT);
  /** @param {Box} box @param {number} gap @param {number} least @returns {[number, number, number, number]} */
  const rectangle = (box, gap, least) =>
    [Math.min(box.left * width, width - least), box.depth * FRAME_HEIGHT, Math.max(box.width * width - gap, least), FRAME_HEIGHT - 1];

  context.fillStyle = theme.line;
  for (const box of narrow) context.fillRect(...rectangle(box, 0, 0));
  for (const box of boxes) {
    const [x, y, length, height] = rectangle(box, 1, NARROWEST_FRAME);

    if (y + height < top || y > bottom) continue;
    context.fillStyle = frameColor(box.node);
    context.fillRect(x, y, length, height);
    context.fillStyle = scene.matches?.[tree.label[box.node]] ? "#fff" : theme.text;
    drawName(context, tree.label[box.node], "", x + 4, y + FRAME_HEIGHT / 2, length - 7);
  }
  context.fillStyle = theme.match;
  for (const box of narrow.filter(({ node }) => matched?.[node])) context.fillRect(...rectangle(box, 0, 2));

  const focused = [...boxes, ...narrow].find((box) => box.node === cursor);

  context.strokeStyle = theme.text;
  context.lineWidth = 2;
  if (focused && flame.matches(":focus-visible")) context.strokeRect(...rectangle(focused, 1, 1));
}

/** @param {number} node */
function describeFrame(node) {
  const { tree, profile } = scene;
  const lines = [functionName(tree.label[node]), `Total ${describeValue(profile, tree.total[node], tree.totalBefore[node])}`];

  if (!state.invert && node > 0) lines.push(`Self ${describeValue(profile, tree.own[node], tree.before[node])}`);
  if (tree.totalWaiting[node] > 0) lines.push(`Waiting ${profile.format(tree.totalWaiting[node])}`);
  return lines;
}

function describeMatches() {
  const { tree, total, zoom, matched, matches, profile } = scene;

  if (!matched || !matches) return "";
  if (!tree.label.some((label) => matches[label])) return `No frame matches.${searchHint(state.search)}`;
  if (matched[0] === 0 && data.comparison) return `The matches have no width ${state.side === "before" ? "before" : "after"}.`;

  const whole = `${profile.format(matched[0])}, ${formatShare(matched[0], total[0])} of all`;
  const inside = pathTo(tree, zoom).some((node) => matches[tree.label[node]]) ? total[zoom] : matched[zoom];

  if (zoom === 0) return `Matches: ${whole}.`;
  return `Matches: ${profile.format(inside)}, ${formatShare(inside, total[zoom])} of this frame; in the whole graph ${whole}.`;
}

function flameCaption() {
  const { tree, total, zoom, profile } = scene;
  const scope = profile.isNarrowed ? " in the time range" : "";
  const subject = `${graphSubject(profile.graph)}${scope}`;
  const value = describeValue(profile, tree.total[zoom], tree.totalBefore[zoom]);

  if (zoom > 0) return `Zoomed to ${functionName(tree.label[zoom])}: ${value} of the ${subject}. `;
  return `All the ${subject}: ${data.comparison ? value : profile.format(total[0])}. `;
}

/** That of the keyboard's frame, or else of the function with the most of its own. */
function flameDetails() {
  const { tree, profile } = scene;
  const { own, before } = profile.flat;
  const heaviest = own.reduce((best, _, label) => (Math.abs(own[label] - before[label]) > Math.abs(own[best] - before[best]) ? label : best), 0);

  return tree.own.length > 1 ? functionDetails(profile, cursor > 0 ? tree.label[cursor] : heaviest) : [];
}

/** @param {number} node */
const zoomTo = (node) => go({ zoom: pathTo(scene.tree, node).map((at) => scene.tree.label[at]).join(".") });

function flameControls() {
  const isBefore = state.side === "before";
  const controls = [
    button("Bottom up", () => go({ invert: state.invert ? "" : "1", zoom: "" }), { pressed: state.invert !== "" }),
    button("Zoom out", () => zoomTo(0), { disabled: scene.zoom === 0 }),
  ];

  if (data.comparison) controls.unshift(button("Widths as before", () => go({ side: isBefore ? "" : "before" }), { pressed: isBefore }));
  return controls;
}

export function showFlame() {
  scene = planFlame();

  const key = [scene.profile.key, state.invert, scene.zoom].join();
  /** @type {[string, string][]} */
  const legend = data.comparison
    ? [["new", changeColor(1)], ["doubled", changeColor(0.5)], ["the same", changeColor(0)], ["halved", changeColor(-0.5)], ["gone", changeColor(-1)]]
    : familyLegend(scene.boxes.map(({ node }) => scene.tree.label[node]));

  if (key !== sceneKey) cursor = scene.zoom;
  sceneKey = key;
  surround({
    caption: [flameCaption(), element("b", describeMatches())],
    details: flameDetails(),
    controls: flameControls(),
    legend: scene.matches ? [...legend, ["matches the search", theme.match]] : legend,
    keys: `Below each frame are its ${state.invert ? "callers" : "callees"}. Click one to zoom. Keys: arrows move, Enter zooms in, Escape zooms out.`,
    scope: rangeWarning(scene.profile.graph),
  });
  drawFlame();
}

/** @param {MouseEvent} event */
function boxAt(event) {
  const frame = canvasOf(flame).getBoundingClientRect();
  const across = (event.clientX - frame.left) / frame.width;
  const depth = Math.floor((event.clientY - frame.top + flame.scrollTop) / FRAME_HEIGHT);
  /** @param {Box} box */
  const isHit = (box) => box.depth === depth && box.left <= across && across < box.left + box.width;
  /** @param {Box} box */
  const isMarked = (box) => box.depth === depth && scene.matched?.[box.node] && Math.abs(box.left - across) * frame.width < 3;

  return scene.narrow.find(isMarked) ?? scene.boxes.find(isHit) ?? scene.narrow.find(isHit);
}

/** @param {number | undefined} node */
function moveCursor(node) {
  if (node === undefined || node < 0) return;

  const depth = pathTo(scene.tree, node).length;

  cursor = node;
  reveal(flame, depth * FRAME_HEIGHT, (depth + 1) * FRAME_HEIGHT);
  speak(describeFrame(node));
  refill(byId("details"), flameDetails());
  drawFlame();
}

/** The children that the zoom leaves in sight. @param {number} node */
function framesBelow(node) {
  const onPath = pathTo(scene.tree, scene.zoom).filter((at) => scene.tree.parent[at] === node);
  return onPath.length > 0 ? onPath : scene.tree.children[node] ?? [];
}

/** @param {number} distance */
function moveAcross(distance) {
  const siblings = framesBelow(scene.tree.parent[cursor]);

  moveCursor(siblings[siblings.indexOf(cursor) + distance]);
}

giveTips(canvasOf(flame), (event) => {
  const box = boxAt(event);
  return box ? describeFrame(box.node) : [];
});
canvasOf(flame).addEventListener("click", (event) => zoomTo(boxAt(event)?.node ?? scene.zoom));
for (const type of ["scroll", "focus", "blur"]) flame.addEventListener(type, () => flame.hidden || drawFlame());
bindKeys(flame, {
  ArrowUp: () => moveCursor(scene.tree.parent[cursor]),
  ArrowDown: () => moveCursor(framesBelow(cursor)[0]),
  ArrowLeft: () => moveAcross(-1),
  ArrowRight: () => moveAcross(1),
  Enter: () => zoomTo(cursor),
  Escape: () => zoomTo(0),
});
