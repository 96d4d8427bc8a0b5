// The flame graph, with callers above the functions that they call.
{
  const ROW_HEIGHT = 20;
  const NARROWEST = 0.5;
  const MODULE_HUES = [30, 48, 10, 66, 350];
  const modules = [];
  const canvas = document.querySelector("#flame canvas");

  // The frames come each before those below it.
  function treeOf(title, unit, frames, format = formatTime) {
    const root = { name: "all", module: "", depth: 0, start: 0, total: 0, self: 0, filled: 0, children: [] };
    const latest = [root];
    for (const [depth, name, module, isSite, total, self, count] of frames) {
      const parent = latest[depth];
      const frame = {
        name: data.names[name], module: data.names[module], isSite, total, self, count, parent,
        depth: depth + 1, start: parent.start + parent.filled, filled: 0, children: [],
      };
      parent.filled += total;
      parent.children.push(frame);
      latest[depth + 1] = frame;
    }
    root.total = root.filled;
    return { title, unit, root, format };
  }

  const trees = [
    treeOf("Samples", "samples", data.samples), treeOf("Traced calls", "calls", data.calls),
    ...data.metrics.map((metric) => treeOf(metric.name, "values", metric.frames, formatterOf(metric))),
    ...data.stack_graphs.map(({ measure, name, unit, frames }) => (measure === "heap"
      ? treeOf(`Heap: ${name}`, "stacks", frames, formatterOfHeap(unit))
      : treeOf(`Locks: ${name}`, "stacks", frames))),
  ].filter((tree) => tree.root.total > 0);
  let tree, focus;
  let boxes = [];

  // Native code is warm, by module; sites have the hues of the threads' view.
  function colourOf(frame, paint) {
    if (!frame.module) return paint.line;
    if (frame.isSite) return paint.frame(hueOfSite(frame.name));
    if (!modules.includes(frame.module)) modules.push(frame.module);
    return paint.frame(MODULE_HUES[modules.indexOf(frame.module) % MODULE_HUES.length], (hashOf(frame.name) % 9) - 4);
  }

  function layOut(width) {
    const scale = width / focus.total;
    boxes = [];
    for (let frame = focus.parent; frame; frame = frame.parent) boxes.push({ frame, x: 0, width });
    for (const pending = [focus]; pending.length > 0; ) {
      const frame = pending.pop();
      boxes.push({ frame, x: (frame.start - focus.start) * scale, width: frame.total * scale });
      pending.push(...frame.children.filter((child) => child.total * scale >= NARROWEST));
    }
  }

  function matchingTime(root, matches) {
    let total = 0;
    for (const pending = [root]; pending.length > 0; ) {
      const frame = pending.pop();
      if (frame.parent && matches(frame)) total += frame.total;
      else frame.children.forEach((child) => pending.push(child));
    }
    return total;
  }

  function draw() {
    const words = byId("flame-search").value.trim().toLowerCase();
    const matches = (frame) => frame.name.toLowerCase().includes(words);
    layOut(canvas.parentElement.clientWidth);
    const rows = 1 + boxes.reduce((deepest, box) => Math.max(deepest, box.frame.depth), 0);
    const paint = prepareCanvas(canvas, rows * ROW_HEIGHT);
    const context = paint.context;
    for (const { frame, x, width } of boxes) {
      const y = frame.depth * ROW_HEIGHT;
      context.globalAlpha = !matches(frame) ? 0.25 : frame.depth < focus.depth ? 0.55 : 1;
      context.fillStyle = colourOf(frame, paint);
      context.fillRect(x, y, Math.max(width - 1, NARROWEST), ROW_HEIGHT - 1);
      context.fillStyle = paint.text;
      if (width > ROW_HEIGHT) drawText(context, frame.name, x + 5, y + ROW_HEIGHT / 2, width - 8);
    }
    byId("flame-reset").hidden = focus === tree.root;
    byId("flame-zoom").textContent =
      words ? `Matches take ${formatShare(matchingTime(focus, matches), tree.root.total)}`
      : focus === tree.root ? "Click a frame to zoom in"
      : `${focus.name}: ${tree.format(focus.total)}, ${formatShare(focus.total, tree.root.total)}`;
  }

  function frameAt(event) {
    const depth = Math.floor(event.offsetY / ROW_HEIGHT);
    return boxes.find(({ frame, x, width }) =>
      frame.depth === depth && event.offsetX >= x && event.offsetX < x + width)?.frame;
  }

  function zoomTo(frame) {
    focus = frame ?? focus;
    draw();
  }

  byId("flame").hidden = trees.length === 0;
  if (trees.length > 0) {
    offerChoices(byId("flame-measures"), trees, (choice) => zoomTo((tree = choice).root));
    offerTip(canvas, (event) => {
      const frame = frameAt(event);
      return frame && [
        frame.name,
        `${tree.format(frame.total)}, ${formatShare(frame.total, tree.root.total)}; self ${tree.format(frame.self)}`,
        [frame.count && `${formatCount(frame.count)} ${tree.unit}`, frame.module].filter(Boolean).join(" in "),
      ];
    });
    canvas.addEventListener("click", (event) => zoomTo(frameAt(event)));
    byId("flame-reset").addEventListener("click", () => zoomTo(tree.root));
    byId("flame-search").addEventListener("input", draw);
    addEventListener("keydown", (event) => event.key === "Escape" && zoomTo(tree.root));
    drawings.push(draw);
  }
}
