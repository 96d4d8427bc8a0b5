#!/usr/bin/env python3
"""The benchmark: calltap beside its floors and peers, as Markdown. Run it with `make bench`."""

import argparse
import re
import tempfile
from pathlib import Path

import attaching
import calls
import holders
import overhead
import probes
import programs
import questions
import reading
import sampling
from harness import measure_all, print_cases, print_targets
from workers import Workers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--only", default="", help="a regular expression for the rows to measure")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        workers = Workers(Path(folder))
        plans = [*calls.plans(workers), probes.plan(workers), attaching.plan(workers),
                 questions.plan(workers), holders.plan(workers), *overhead.plans(workers),
                 sampling.plan(workers), reading.plan(workers), *programs.plans(workers)]
        cases = [case for plan in plans for case in plan[0] if re.search(arguments.only, case.label)]
        workers.build_shared()
        measure_all(cases, arguments.rounds)
    print_targets([target for plan in plans for target in plan[1]])
    print()
    print_cases(cases)


if __name__ == "__main__":
    main()
