// The top of the page: whose trace it is, its main figures, and what it lacks.
{
  const main = data.processes.reduce((best, next) => (next.duration_ns > best.duration_ns ? next : best));
  const others = data.processes.length - 1;
  const sampling = data.sampling;

  document.title = `${main.command} – calltap`;
  byId("command").textContent = main.command;
  byId("process").textContent =
    `pid ${main.pid} on ${main.host}` + (others ? `, and ${formatCount(others)} more` : "");

  const facts = [
    ["Duration", formatTime(data.span_ns)],
    data.job ? ["Ranks", formatCount(data.job.ranks)] : others && ["Processes", formatCount(others + 1)],
    data.threads.length && ["Threads", formatCount(data.threads.length + data.threads_left_out)],
    data.sites.length && ["Sites", formatCount(data.sites.length)],
    data.sites.length && ["Calls", formatCount(sum(data.sites, (site) => site.count))],
    sampling && ["Samples", formatCount(sampling.samples)],
    sampling && (sampling.cpu_ns ? ["CPU time", formatTime(sampling.cpu_ns)] : ["Sampled time", formatTime(sampling.sampled_ns)]),
    data.heap && ["Heap at the peak", formatterOfHeap("bytes")(data.heap.peak_bytes)],
    data.heap && ["Still live", formatterOfHeap("bytes")(data.heap.live_bytes)],
    data.heap && ["Allocations", formatterOfHeap("")(data.heap.allocations)],
    data.stack_totals.locks && ["Locks", formatCount(data.stack_totals.locks)],
    data.stack_totals.locks && ["Waiting for locks", formatTime(data.stack_totals.wait_ns)],
    ["Events lost", data.lost_events === null ? "some" : formatCount(data.lost_events)],
  ];
  for (const [title, value] of facts.filter(Boolean))
    byId("facts").appendChild(element("div")).append(element("dt", title), element("dd", value));

  // A process that calls exec has several traces, of which only the last can be complete.
  const finished = new Map();
  for (const { host, pid, complete } of data.processes)
    finished.set(`${pid} ${host}`, finished.get(`${pid} ${host}`) || complete);

  const counted = (count, label) => count > 0 && `${label}: ${formatCount(count)}`;
  const inFlight = [...new Set(data.in_flight.map(siteName))];
  const notes = [
    data.job?.slowest_rank != null &&
      `The slowest is rank ${data.job.slowest_rank}, with ${formatTime(data.job.outside_mpi.max_ns)} ` +
      `outside MPI against a mean of ${formatTime(data.job.outside_mpi.mean_ns)}.`,
    data.clocks,
    counted([...finished.values()].filter((is) => !is).length, "Processes that did not finish their trace"),
    inFlight.length && `In flight at the end: ${inFlight.slice(0, 5).join(", ")}${inFlight.length > 5 ? ", …" : ""}`,
    data.lacks_paths && data.calls.length && "Calls without their events have no path. Record with -m tree to keep all paths.",
    ...(data.hang?.cycles ?? []).slice(0, 5).map(({ pid, tids }) =>
      `Deadlock in pid ${pid}, of tid ${tids.join(", ")}. "calltap report" says who holds what.`),
    counted(data.hang?.threads.filter((thread) => thread.waits_for).length, "Threads that were waiting for a lock at the end"),
    Math.max(data.locks.length, data.heap?.stacks.length ?? 0) === data.stack_totals.most_rows &&
      `The table has only the first ${formatCount(data.stack_totals.most_rows)} stacks or locks.`,
    ...data.notes,
    ...data.losses,
    counted(sampling?.lost_samples, "Samples lost because the tree could not grow"),
    counted(sampling?.missed_threads, "Threads not sampled"),
    sampling?.samples >= 100 && sampling.actual_hz < 0.8 * sampling.asked_hz &&
      `There were ${sampling.actual_hz} samples a second, not ${sampling.asked_hz}. They are weighted to match.`,
  ];
  for (const note of notes.filter(Boolean)) byId("notes").append(element("li", note));
}
