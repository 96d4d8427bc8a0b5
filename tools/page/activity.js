// Each thread over time. A step's height is the share spent in calls, and its colour their site.
{
  const ROW_HEIGHT = 22;
  const AXIS_HEIGHT = 20;
  const TICK_WIDTH = 110;
  const LEGEND_SITES = 8;
  const canvas = document.querySelector("#activity canvas");
  const span = Math.max(data.span_ns, 1);
  const threads = data.threads.sort((left, right) => left.rank - right.rank);
  const labelWidth = () => Math.min(190, canvas.parentElement.clientWidth / 3);
  const xOf = (ns) => labelWidth() + ((canvas.parentElement.clientWidth - labelWidth()) * ns) / span;
  const labelOf = (thread) => `${thread.rank >= 0 ? `rank ${thread.rank} · ` : ""}${thread.name} ${thread.tid}`;

  const weights = new Map();
  for (const [busy, name] of threads.flatMap((thread) => thread.bins ?? []).filter(Boolean))
    weights.set(name, (weights.get(name) ?? 0) + busy);
  const commonest = [...weights].sort((left, right) => right[1] - left[1]).slice(0, LEGEND_SITES)
    .map(([name]) => data.names[name]);

  function drawAxis(paint, height) {
    const power = 10 ** Math.floor(Math.log10(span / 2));
    const step = power * [0.5, 1, 2, 5, 10].find((factor) => (span / (power * factor)) * TICK_WIDTH < paint.width || factor === 10);
    for (let ns = 0; ns < span; ns += step) {
      paint.context.fillStyle = paint.line;
      paint.context.fillRect(xOf(ns), 0, 1, height);
      paint.context.fillStyle = paint.quiet;
      if (xOf(ns) + TICK_WIDTH / 2 < paint.width) paint.context.fillText(ns ? formatTime(ns) : "0", xOf(ns) + 4, AXIS_HEIGHT / 2);
    }
  }

  function drawThread(paint, colourOf, thread, y) {
    const context = paint.context;
    const [left, right] = [xOf(0), xOf(span)];
    const room = ROW_HEIGHT - 4;
    context.fillStyle = paint.text;
    drawText(context, labelOf(thread), 0, y + room / 2, labelWidth() - 8);
    context.fillStyle = paint.quiet;
    context.fillRect(xOf(thread.start_ns), y + room, Math.max(1, xOf(thread.end_ns) - xOf(thread.start_ns)), 1);
    context.fillStyle = paint.line;
    context.fillRect(xOf(thread.start_ns), y, Math.max(0, xOf(thread.known_from_ns) - xOf(thread.start_ns)), room);
    thread.bins?.forEach((bin, index, bins) => {
      if (!bin) return;
      const [from, to] = [index, index + 1].map((edge) => Math.round(left + ((right - left) * edge) / bins.length));
      const height = Math.max(1.5, (room * bin[0]) / 100);
      context.fillStyle = colourOf(data.names[bin[1]]);
      context.fillRect(from, y + room - height, to - from, height);
    });
  }

  function draw() {
    const height = AXIS_HEIGHT + threads.length * ROW_HEIGHT;
    const paint = prepareCanvas(canvas, height);
    const shade = document.documentElement.dataset.theme === "dark" ? 17 : -18;
    const colourOf = (name) => paint.frame(hueOfSite(name), shade);
    drawAxis(paint, height);
    threads.forEach((thread, row) => drawThread(paint, colourOf, thread, AXIS_HEIGHT + row * ROW_HEIGHT));
    byId("legend").replaceChildren(...commonest.map((name) => {
      const item = element("li", name);
      item.style.setProperty("--colour", colourOf(name));
      return item;
    }));
  }

  offerTip(canvas, (event) => {
    const thread = threads[Math.floor((event.offsetY - AXIS_HEIGHT) / ROW_HEIGHT)];
    const share = (event.offsetX - xOf(0)) / (xOf(span) - xOf(0));
    const bin = thread?.bins?.[Math.floor(share * thread.bins.length)];
    return thread && [
      labelOf(thread),
      thread.process,
      bin ? `At ${formatTime(share * span)}: ${bin[0]}% in calls, mostly ${data.names[bin[1]]}` : "",
    ];
  });
  byId("activity-note").textContent = [
    threads.some((thread) => thread.bins) ? "Height is the time inside traced calls; grey has no events."
      : "Only lifetimes are known. For activity, trace calls with -m log or -m stream.",
    data.threads_left_out ? `${formatCount(data.threads_left_out)} more threads are left out; choose with -T.` : "",
  ].join(" ");
  byId("activity").hidden = threads.length === 0;
  drawings.push(draw);
  draw();
}
