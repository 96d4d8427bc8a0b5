"""The cost of --heap and --locks, beside heaptrack."""

import re
from pathlib import Path

from harness import Case, Plan, Target, Word, excess, expect_count, in_turns, lacking, ratio, report_of, run, timed
from probes import Probes
from workers import Workers, run_loop

PAIRS = 200_000
HEAPTRACKED = 50_000

QUERIES = """create table t(a, b);
with recursive c(x) as (select 1 union all select x + 1 from c where x < {rows})
    insert into t select x, printf('%d-%d', x, x * x) from c;
create index i on t(b);
select count(*), sum(length(b)) from t where b like '1%';
"""


def allocations_in_heaptrack(scratch: Path) -> int:
    summary = run("heaptrack_print", next(scratch.glob("theirs.*")))
    return int(re.findall(r"^calls to allocation functions: (\d+)", summary, re.MULTILINE)[0])


class Holders:
    def __init__(self, workers: Workers) -> None:
        self.probes = Probes(workers)

    def plain(self, loop: str) -> float:
        return run_loop(self.probes.worker, loop, str(PAIRS))[0]

    def recorded(self, scratch: Path, loop: str, *options: Word) -> tuple[float, int]:
        return run_loop("calltap", "record", "-o", scratch, *options, "--", self.probes.worker, loop, str(PAIRS))

    def heap(self, scratch: Path, threads: int) -> float:
        cost, made = self.recorded(scratch, f"allocation_in_{threads}", "--heap")
        stacks = report_of(scratch)["heap"]["stacks"]
        expect_count("calltap", sum(stack["allocations"] for stack in stacks if "depth_3" in stack["frames"]), made * threads)
        return cost

    def sampled_heap(self, scratch: Path) -> float:
        cost, made = self.recorded(scratch, "allocation_in_1", "--heap-sample", "512K")
        estimate = report_of(scratch)["heap"]["allocations"]
        expect_count("calltap", made if abs(estimate / made - 1) < 0.1 else estimate, made)
        return cost

    def locks(self, scratch: Path, threads: int) -> float:
        cost, made = self.recorded(scratch, f"lock_in_{threads}", "--locks")
        expect_count("calltap", sum(lock["acquisitions"] for lock in report_of(scratch)["locks"]), made * threads)
        return cost

    def in_heaptrack(self, scratch: Path) -> float:
        output = run("sh", "-c", '"$@" 2>&1', "-", "heaptrack", "-o", scratch / "theirs", self.probes.worker,
                     "allocation_in_1", str(HEAPTRACKED))
        cost, made = re.findall(r"^([\d.]+) (\d+)$", output, re.MULTILINE)[0]
        expect_count("heaptrack", min(allocations_in_heaptrack(scratch), int(made)), int(made))
        return float(cost)


def sqlite3(scratch: Path, *launcher: Word, rows: int = 200_000) -> float:
    (scratch / "queries").write_text(QUERIES.format(rows=rows))
    return timed("sh", "-c", '"$@" 2>&1', "-", *launcher, "sqlite3", ":memory:", f".read {scratch / 'queries'}")


def added(measured: float, peer: float, plain: float) -> float:
    return ratio(excess(measured, plain), excess(peer, plain))


def plan(workers: Workers) -> Plan:
    holders = Holders(workers)
    no_heaptrack = lacking("heaptrack:heaptrack")
    no_sqlite3 = lacking("sqlite3:sqlite3")
    cases = [
        pair := Case("Heap: `malloc` and `free` 13 calls deep", lambda _: holders.plain("allocation_in_1")),
        heap := Case("Heap: that pair under `--heap`", lambda scratch: holders.heap(scratch, 1)),
        heap_2 := Case("Heap: the same on each of two threads", lambda scratch: holders.heap(scratch, 2)),
        sampled := Case("Heap: that pair under `--heap-sample 512K`", holders.sampled_heap),
        theirs := Case("Heap: that pair under heaptrack", holders.in_heaptrack, missing=no_heaptrack),
        alone := Case("Heap: sqlite3 indexes 200,000 rows", sqlite3, "ms", no_sqlite3),
        whole := Case("Heap: sqlite3 under `--heap`",
                      lambda scratch: sqlite3(scratch, "calltap", "record", "-o", scratch, "--heap", "--"), "ms", no_sqlite3),
        whole_theirs := Case("Heap: sqlite3 under heaptrack", lambda scratch: sqlite3(scratch, "heaptrack", "-o", scratch / "theirs"),
                             "ms", no_sqlite3 or no_heaptrack),
        lock := Case("Locks: an uncontended lock and unlock", lambda _: holders.plain("lock_in_1")),
        locks := Case("Locks: that pair under `--locks`", lambda scratch: holders.locks(scratch, 1)),
        locks_2 := Case("Locks: the same on each of two threads", lambda scratch: holders.locks(scratch, 2)),
    ]
    for case in in_turns(pair, heap, heap_2, sampled) + in_turns(lock, locks, locks_2):
        case.is_pinned = False
    return cases, [
        Target("What heaptrack adds to `malloc` and `free`, to `--heap`", [theirs, heap, pair], added, 3, is_floor=True),
        Target("What heaptrack adds to sqlite3, to `--heap`", [whole_theirs, whole, alone], added, None),
        Target("Added to `malloc` and `free` by `--heap-sample 512K`", [sampled, pair], excess, 15, "ns"),
        Target("Added to a lock and unlock by `--locks`", [locks, lock], excess, 40, "ns"),
        Target("Two threads' rate under `--heap`, to one's", [heap, heap_2], lambda one, two: 2 * ratio(one, two), 1.8, is_floor=True),
        Target("Two threads' rate under `--locks`, to one's", [locks, locks_2], lambda one, two: 2 * ratio(one, two), 1.8, is_floor=True),
    ]
