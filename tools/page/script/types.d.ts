// What the page's writer gives the scripts, and what the scripts give each other. Times are in ns.

/** A call tree. Node 0 is the root, and a parent comes before its children. */
interface Nodes { parent: number[]; label: number[] }

/** The labels are functions. `before` is the other side of a comparison. */
interface OwnCosts { own: number[]; before: number[]; count: number[]; waiting: number[] }
interface Tree extends Nodes, OwnCosts {
  total: number[]; totalBefore: number[]; totalWaiting: number[];
  children: number[][]; // the widest first
}

interface Graph { measure: string; name: string; unit: string; is_time: boolean; nodes: Nodes; costs: OwnCosts }

interface PackedSpans {
  nodes: Nodes;
  rows: { node: number[]; flags: number[]; advance: number[]; length: number[]; rest: number[]; count: number[]; text: string[] };
  threads: { thread: number[]; end: number[]; known_from: number[]; known_until: number[] };
}

/** A thread's rows, from `first` up to `last`, which is past them. Outside `known` some are lost. */
interface Track { thread: number; first: number; last: number; known: TimeRange }

/** Calls, whose labels are sites and which enclose each other; or samples, with functions. */
interface Spans extends Nodes {
  areCalls: boolean; depth: number[]; tracks: Track[];
  known: TimeRange; // where no thread has lost any
  node: number[]; flags: number[]; count: number[]; text: string[];
  start: Float64Array; end: Float64Array; value: Float64Array;
}

interface TimeRange { from: number; to: number }

type SiteFigures = Record<"count" | "total" | "self" | "mean" | "min" | "p50" | "p90" | "p99" | "max", number[]>;
interface Sites extends SiteFigures {
  label: number[]; kind: string[]; file: string[]; line: number[]; errors: number[]; bytes: number[]; sum: number[];
  total_error: number[]; self_error: number[]; too_short: number[];
}
interface Bar { from: number; below: number; count: number }

// These are as in `report --format json`.
interface Process { pid: number; host: string; command: string; duration_ns: number }
interface Named { domain: string; name: string }
interface Timed { count: number; mean_ns: number; p50_ns: number; p99_ns: number; max_ns: number }
interface Group extends Named, Timed { key: string[]; total_ns: number; errors: number; bytes: number; sum: number }
interface FileTotals { file: string; count: number; errors: number; read_bytes: number; written_bytes: number; total_ns: number; max_ns: number }
interface HeapFigures { allocations: number; allocated_bytes: number; peak_bytes: number; live_bytes: number }
interface HeapStack extends HeapFigures { frames: string[] }
interface LockStack { frames: string[]; wait_ns: number }
interface LockTotals {
  name: string; kind: string; address: string; pid: number; acquisitions: number; contended: number;
  wait_ns: number; hold_ns: number; max_wait_ns: number; unblamed_ns: number; blamed: LockStack[]; waiters: LockStack[];
}
interface HungThread {
  pid: number; tid: number; thread_name: string | null; ended: boolean; holds: { name: string }[];
  waits_for: { name: string; wait_ns: number; frames: string[] } | null;
}
interface RecordingReport {
  processes: Process[];
  metrics: { name: string; unit: string }[];
  groups: Group[];
  files: FileTotals[];
  requests: (Named & Timed & { request: string })[];
  in_flight: (Named & { open_for_ns: number; tid: number; thread_name: string })[];
  sampling: { clock: string; samples: number } | null;
  heap: (HeapFigures & { estimated: boolean; stacks: HeapStack[] }) | null;
  locks: LockTotals[];
  hang: { threads: HungThread[]; cycles: { pid: number; tids: number[] }[] } | null;
  job: { ranks: number; slowest_rank: number | null; outside_mpi: { max_ns: number; mean_ns: number } } | null;
}

interface Recording {
  report: RecordingReport;
  most_rows: number;
  span_ns: number;
  lock_wait_ns: number;
  sites: Sites;
  bars: { site: number[]; from: number[]; below: number[]; count: number[] };
  values: { site: number[]; metric: number[]; value: number[] };
  heap_sizes: { process: number[]; from: number[]; to: number[]; bytes: number[] };
  threads: { process: string[]; name: string[]; tid: number[]; start: number[]; end: number[] };
  spans: Record<string, PackedSpans>;
}

interface Changes {
  title: string; subject: string; unit: string; estimated: boolean;
  rows: { name: string[]; module: string[] } &
    Record<"before" | "after" | "margin" | "noise" | "over" | "count_before" | "count_after", number[]>;
}
interface Comparison { sides: { runs: number; elapsed_ns: number; processes: Process[] }[]; changes: Changes[] }

interface PageData {
  functions: { name: string[]; module: string[]; kind: string[]; file: string[]; line: number[] };
  graphs: Graph[];
  recording?: Recording;
  comparison?: Comparison;
}

/** All that the address keeps. "" is the default of each. */
type State = Record<"view" | "metric" | "search" | "from" | "to" | "zoom" | "invert" | "side" | "sort" | "pick" | "call", string>;

type Name = [domain: string, name: string];
type Content = Node | string;
type Formatter = (value: number) => string;

interface View {
  id: string; title: string;
  pane: "flame" | "timeline" | "grid";
  hasMetric?: boolean;
  show: () => void;
}

interface Column {
  id: string; title: string; hint?: string;
  value: (row: number) => number;
  format: (value: number, row: number) => string;
  tone?: (row: number) => string; // a class for the cell
  sortsBySize?: boolean; // whatever the sign
}

interface List {
  key: string; // it changes whenever the rows or their values do
  noun: string; size: number;
  name: (row: number) => string;
  has?: (row: number) => boolean;
  names: (row: number) => Name[]; // those that a filter looks at
  columns: Column[];
  sort: string; // by default
  about: string;
  details: (row: number) => Content[];
}
