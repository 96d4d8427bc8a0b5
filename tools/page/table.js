// The table and the details of its chosen row. Only the rows in sight are in the document.
{
  const ROW_HEIGHT = 28;
  const ROWS_DRAWN = 20;
  const LABEL_FRAMES = 3;
  const DETAIL_FRAMES = 14;
  const scroller = document.querySelector("#table .scroller");
  const time = (title, key) => ({ title, key, format: formatTime });
  const count = (title, key) => ({ title, key, format: formatCount });
  const label = (title) => ({ title, key: "label", format: String });

  const kinds = [
    {
      title: "Sites",
      rows: data.sites.map((site) => ({
        ...site, label: siteName(site),
        ...Object.fromEntries(Object.entries(site.metrics ?? {}).map(([name, value]) => [`metric:${name}`, value])),
        skew: site.imbalance?.mean_ns > 0 ? site.imbalance.max_ns / site.imbalance.mean_ns : null,
      })),
      columns: [
        label("Site"), count("Calls", "count"),
        ...[["Errors", "errors", ""], ["Bytes", "bytes", "bytes"], ["Sum", "sum", ""]]
          .filter(([, key]) => data.sites.some((site) => site[key] != null))
          .map(([title, key, unit]) => ({ title, key, format: formatterOf({ unit }) })),
        time("Total", "total_ns"), time("Self", "self_ns"),
        time("Mean", "mean_ns"), time("P50", "p50_ns"), time("P99", "p99_ns"),
        data.job ? { title: "Skew", key: "skew", format: (skew) => (skew ? `${skew.toFixed(2)}×` : "–") }
                 : time("Max", "max_ns"),
        ...data.metrics.map((metric) => ({ title: metric.name, key: `metric:${metric.name}`, format: formatterOf(metric) })),
      ],
      key: "total_ns",
    },
    {
      title: "Sampled functions",
      rows: data.functions.filter((row) => row.measure === "samples" && row.kind === "native")
        .map((row) => ({ ...row, label: row.name })),
      columns: [
        label("Function"), count("Samples", "self_count"), time("Self", "self_ns"), time("Total", "total_ns"),
        ...(data.sampling?.clock === "wall" ? [time("Waiting", "waiting_ns")] : []),
      ],
      key: "self_ns",
    },
    {
      title: "Requests",
      rows: data.requests.map((row) => ({ ...row, label: `${row.domain}:${row.request} → ${row.name}` })),
      columns: [
        label("Request"), count("Count", "count"), time("Mean", "mean_ns"), time("P50", "p50_ns"),
        time("P99", "p99_ns"), time("Max", "max_ns"),
      ],
      key: "mean_ns",
    },
    {
      title: "Heap",
      heading: "What holds the heap",
      rows: (data.heap?.stacks ?? []).map((stack) => ({
        ...stack, title: "Allocated in", label: stack.frames.slice(0, LABEL_FRAMES).join(" ← "),
      })),
      columns: [
        label("Stack"),
        ...[["Peak", "peak_bytes", "bytes"], ["Live", "live_bytes", "bytes"], ["Allocated", "allocated_bytes", "bytes"], ["Count", "allocations", ""]]
          .map(([title, key, unit]) => ({ title, key, format: formatterOfHeap(unit) })),
      ],
      key: data.heap?.processes.every((process) => process.began_late) ? "live_bytes" : "peak_bytes",
    },
    {
      title: "Locks",
      heading: "Which locks were waited for",
      rows: data.locks.map((lock) => ({
        ...lock, label: lock.name, module: `${lock.kind} at ${lock.address}${lock.blamed.length ? ", blamed most on:" : ""}`,
        frames: lock.blamed[0]?.frames,
      })),
      columns: [label("Lock"), time("Waited", "wait_ns"), count("Waits", "contended"), count("Taken", "acquisitions"), time("Held", "hold_ns")],
      key: "wait_ns",
    },
  ].filter((kind) => kind.rows.length > 0);

  let kind, shown, chosen, largest;

  function histogramOf(bars) {
    const chart = element("div", "", "histogram");
    const axis = element("div", "", "axis");
    const most = Math.max(...bars.map((bar) => bar[2]));
    const all = sum(bars, (bar) => bar[2]);
    for (const [from, below, calls] of bars) {
      const column = chart.appendChild(element("div"));
      column.style.setProperty("--share", `${calls && Math.max(1.5, (100 * calls) / most)}%`);
      offerTip(column, () => [`${formatTime(from)} to ${formatTime(below)}`,
                              `${formatCount(calls)} calls, ${formatShare(calls, all)}`]);
    }
    const middle = bars.length > 3 ? [bars[bars.length >> 1][0]] : [];
    axis.append(...[bars[0][0], ...middle, bars.at(-1)[1]].map((ns) => element("span", formatTime(ns))));
    return [chart, axis];
  }

  function showDetail(row) {
    const list = element("dl");
    const spread = row.imbalance;
    const figures = ["min", "p50", "p90", "p99", "max", "mean", "self", "total"]
      .filter((name) => row[`${name}_ns`] != null).map((name) => [name, formatTime(row[`${name}_ns`])]);
    for (const [name, value] of figures) list.append(element("dt", name), element("dd", value));
    byId("detail").replaceChildren(
      element("h3", row.title ?? row.label),
      element("p", row.file ? `${row.file}:${row.line}` : row.module ?? "", "quiet"),
      ...(row.histogram ? histogramOf(row.histogram) : []),
      ...(row.frames ?? []).slice(0, DETAIL_FRAMES + 1).map((name, depth) =>
        Object.assign(element("p", depth < DETAIL_FRAMES ? name : "…", "frame"), { title: name })),
      list,
      element("p", spread ? `For each rank: from ${formatTime(spread.min_ns)} on rank ${spread.min_rank} ` +
                            `to ${formatTime(spread.max_ns)} on rank ${spread.max_rank}.` : "", "quiet"));
  }

  function choose(row) {
    chosen = row;
    if (row) showDetail(row);
    else byId("detail").replaceChildren();
    drawRows();
  }

  function spacer(rows) {
    const line = element("tr");
    line.style.height = `${rows * ROW_HEIGHT}px`;
    return line;
  }

  function lineOf(row) {
    const line = element("tr", "", row === chosen ? "row chosen" : "row");
    for (const column of kind.columns) line.append(element("td", column.format(row[column.key])));
    line.firstChild.title = row.label;
    line.firstChild.style.setProperty("--share", `${largest > 0 ? (92 * row[kind.key]) / largest : 0}%`);
    line.addEventListener("click", () => choose(row));
    return line;
  }

  function drawRows() {
    const first = Math.max(0, Math.min(Math.floor(scroller.scrollTop / ROW_HEIGHT), shown.length - ROWS_DRAWN));
    const rows = shown.slice(first, first + ROWS_DRAWN);
    scroller.querySelector("tbody").replaceChildren(
      spacer(first), ...rows.map(lineOf), spacer(shown.length - first - rows.length));
  }

  function headOf(column) {
    const head = element("th");
    if (column.key === kind.key) head.setAttribute("aria-sort", kind.isRising ? "ascending" : "descending");
    head.appendChild(element("button", column.title)).addEventListener("click", () => {
      kind.isRising = column.key === kind.key ? !kind.isRising : column.key === "label";
      kind.key = column.key;
      arrange();
      scroller.querySelector("[aria-sort] button").focus();
    });
    return head;
  }

  function arrange() {
    const words = byId("table-search").value.trim().toLowerCase();
    const valueOf = (row) => row[kind.key] ?? -1;
    const order = (left, right) => (valueOf(left) > valueOf(right)) - (valueOf(left) < valueOf(right));
    shown = kind.rows.filter((row) => row.label.toLowerCase().includes(words))
      .sort((left, right) => (kind.isRising ? order(left, right) : order(right, left)));
    largest = shown.reduce((most, row) => Math.max(most, row[kind.key]), 0);
    const heads = element("tr");
    heads.append(...kind.columns.map(headOf));
    scroller.querySelector("thead").replaceChildren(heads);
    scroller.querySelector("table").style.setProperty("--columns", kind.columns.length);
    scroller.scrollTop = 0;
    byId("table-count").textContent = `${formatCount(shown.length)} of ${formatCount(kind.rows.length)}`;
    choose(shown.includes(chosen) ? chosen : shown[0]);
  }

  scroller.addEventListener("scroll", drawRows);
  scroller.addEventListener("keydown", (event) => {
    const index = shown.indexOf(chosen) + ({ ArrowUp: -1, ArrowDown: 1 }[event.key] ?? NaN);
    if (!shown[index]) return;
    event.preventDefault();
    scroller.scrollTop = index * ROW_HEIGHT - scroller.clientHeight / 2;
    choose(shown[index]);
  });
  byId("table-search").addEventListener("input", arrange);
  byId("table").hidden = kinds.length === 0;
  if (kinds.length > 0)
    offerChoices(byId("table-kinds"), kinds, (choice) => {
      kind = choice;
      document.querySelector("#table h2").textContent = kind.heading ?? "Where the time went";
      arrange();
    });
}
