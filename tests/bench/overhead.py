"""Whole programs under --time-every, and how true corrected times are."""

import json
from pathlib import Path
from typing import Any

from harness import Case, Plan, Target, Word, calls_in_uftrace, expect_count, in_turns, lacking, ratio, report_of, run
from holders import added, sqlite3
from pacing import BATCHES, PACED_PARTS
from workers import Workers, run_loop

CHILDREN = 1_000_000 // BATCHES
ROWS = 100_000
COUNTED = "sqlite3BtreeInsert"


def parent_in(trace: Path, *options: str) -> Any:
    sites = json.loads(run("calltap", "report", *options, "--format", "json", trace))["sites"]
    return next(site for site in sites if site["name"] == "parent")


def plan_correction(workers: Workers, loop: str, work: str) -> Plan:
    def under_calltap(scratch: Path) -> float:
        cost, _ = run_loop("calltap", "record", "-o", scratch, "--", workers.own, loop, str(CHILDREN))
        raw, true = parent_in(scratch), parent_in(scratch, "--corrected")
        expect_count("calltap", raw["count"], BATCHES * PACED_PARTS)
        kept.rounds.append([100 * true["total_ns"] / raw["total_ns"]] * raw["count"])
        return cost

    def distance(percent: float, ours: float, true: float) -> float:
        return abs(percent * ours / true - 100)

    cases = [
        plain := Case(f"Parent of a million children that {work}, for each",
                      lambda _: run_loop(workers.own, loop, str(CHILDREN))[0]),
        traced := Case(f"Parent of children that {work}: traced", under_calltap),
        kept := Case(f"Parent of children that {work}: what `report --corrected` leaves", None, "%"),
    ]
    in_turns(plain, traced, kept)
    return cases, [
        Target(f"Time of a parent of tiny children that {work}, to untraced", [traced, plain], ratio, None),
        Target("Corrected, how far it is from untraced", [kept, traced, plain], distance, 15, "%"),
    ]


def plan_probed() -> Plan:
    counts: list[int] = []

    def under_calltap(scratch: Path, *options: Word) -> float:
        cost = sqlite3(scratch, "calltap", "record", "-o", scratch, "--probe", "libsqlite3:*", *options, "--", rows=ROWS)
        counts.append(next(site["count"] for site in report_of(scratch)["sites"] if site["name"] == COUNTED))
        return cost

    def under_uftrace(scratch: Path) -> float:
        cost = sqlite3(scratch, "uftrace", "record", "--force", "--no-event", "--no-libcall", "-P", ".@libsqlite3",
                       "-d", scratch / "data", rows=ROWS)
        expect_count("uftrace", calls_in_uftrace(scratch / "data", COUNTED), counts[-1])
        return cost

    missing = lacking("sqlite3:sqlite3")
    cases = [
        plain := Case("Every function: sqlite3, untraced", lambda scratch: sqlite3(scratch, rows=ROWS), "ms", missing),
        thinned := Case("Every function: probed, with `--time-every auto`",
                        lambda scratch: under_calltap(scratch, "--time-every", "auto"), "ms", missing),
        theirs := Case("Every function: under `uftrace -P .`", under_uftrace, "ms", missing or lacking("uftrace:uftrace")),
    ]
    return cases, [Target("What `--time-every auto` adds to sqlite3 with every function probed, to `uftrace -P .`",
                          [thinned, theirs, plain], added, 0.1)]


def plans(workers: Workers) -> list[Plan]:
    return [plan_correction(workers, "formatting_parent", "format a number"),
            plan_correction(workers, "multiplying_parent", "multiply in a chain"), plan_probed()]
