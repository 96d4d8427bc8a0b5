// Print what the trace engine of Chrome's DevTools makes of a timeline.
// Usage: node devtools.mjs PACKAGES-FOLDER FILE
import { readFileSync } from "node:fs";

globalThis.DOMRect = class {};

const [packages, file] = process.argv.slice(2);
const Trace = await import(`${packages}/@paulirish/trace_engine/models/trace/trace.js`);
const engine = Trace.Processor.TraceProcessor.createWithAllHandlers();

await engine.parse(JSON.parse(readFileSync(file, "utf8")).traceEvents, { isCPUProfile: false });

const describe = ({ entry, children }) => ({
  name: entry.name, ts: entry.ts, dur: entry.dur, args: entry.args, children: children.map(describe),
});
const threads = [...engine.data.Renderer.processes].flatMap(([pid, { threads }]) =>
  [...threads].map(([tid, thread]) => ({
    pid, tid, name: thread.name, process: engine.data.Meta.processNames.get(pid)?.args.name,
    roots: [...(thread.tree?.roots ?? [])].map(describe),
  })));
const flows = engine.data.Flows.flows.map((flow) => flow.map(({ name, tid }) => ({ name, tid })));

console.log(JSON.stringify({ threads, flows }));
