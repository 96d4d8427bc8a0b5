"""The cost of one call or scope, and of switching a tracer."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from harness import Case, Plan, Target, Word, excess, expect_count, in_turns, lacking, ratio, report_of
from peers import in_lttng, in_ucx, in_uftrace
from workers import Workers, run_loop

CHEAP = 1_000_000
TIMED = 150_000
SLOW = 50_000


def calls_in_calltap(folder: Path, has_totals: bool) -> int:
    """The calls in a trace of one site, with those that its ring has overwritten."""
    report = report_of(folder)
    site = report["sites"][0]
    events_per_call = 2 if site["kind"] in ("scope", "function") else 1
    overwritten = 0 if has_totals else -(-report["overwritten_events"] // events_per_call)
    return int(site["count"] + overwritten)


class Calls:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers

    def loop(self, label: str, name: str, iterations: int = CHEAP) -> Case:
        return Case(label, lambda _: run_loop(self.workers.own, name, str(iterations))[0])

    def toggle(self, sites: int) -> Case:
        return Case(f"Enable and disable on {sites:,} sites",
                    lambda _: run_loop(self.workers.own, f"toggle_{sites}", "1")[0] / 1e6, "ms")

    def record(self, scratch: Path, name: str, mode: str, *options: Word,
               threads: int = 1) -> float:
        cost, made = run_loop("calltap", "record", "-o", scratch, "-m", mode, *options, "--",
                              self.workers.own, name, str(TIMED))
        has_totals = "accum" in mode or "tree" in mode
        expect_count("calltap", calls_in_calltap(scratch, has_totals), made * threads)
        return cost

    def profiled(self, label: str, name: str, mode: str, threads: int = 1) -> Case:
        return Case(label, lambda scratch: self.record(scratch, name, mode, threads=threads))

    def beside_ucx(self, mode: str) -> list[Case]:
        return [self.profiled(f"Scope in `{mode}` mode", "scope", mode),
                Case(f"Scope in UCX's `{mode}` mode", partial(in_ucx, self.workers, mode, TIMED),
                     missing=lacking("libucx-dev:ucx.pc", "ucx-utils:ucx_read_profile"))]

    def in_two_processes(self, scratch: Path) -> float:
        with ThreadPoolExecutor() as pool:
            return max(pool.map(lambda name: self.record(scratch / name, "scope", "accum,log"), "ab"))

    def slow_share(self, scratch: Path) -> float:
        self.record(scratch, "scope", "accum,log")
        overhead = report_of(scratch)["overhead"]
        return 1e6 * int(overhead["slow_events"]) / (2 * int(overhead["calls"]))

    def streamed(self, scratch: Path) -> float:
        return self.record(scratch, "plain_call", "stream", "-w", self.workers.wrapper)

    def idle_wrapper(self, _: Path) -> float:
        return run_loop("calltap", "run", "-w", self.workers.wrapper, "--", self.workers.own,
                        "plain_call", str(CHEAP), env={"CALLTAP_CONTROL": "0"})[0]


def plan_idle(calls: Calls, plain: Case) -> Plan:
    cases = [
        empty := calls.loop("Empty loop", "empty_loop"),
        scope := calls.loop("Idle scope", "scope"),
        beside := calls.loop("Idle scope, while other sites are traced", "scope_beside_traced"),
        lttng := Case("Two disabled LTTng tracepoints",
                      lambda _: run_loop(calls.workers.lttng, "scope", str(CHEAP))[0],
                      missing=lacking("liblttng-ust-dev:lttng-ust.pc")),
        plain,
        function := calls.loop("Idle API function", "api_call"),
        wrapper := Case("Idle generated wrapper", calls.idle_wrapper),
        optional := Case("Optional scope, with calltap absent",
                         lambda _: run_loop(calls.workers.without_layer, "scope", str(CHEAP))[0]),
        unlayered := Case("Call into a library without an optional layer",
                          lambda _: run_loop(calls.workers.without_layer, "plain_call", str(CHEAP))[0]),
        layered := Case("Call through an optional layer, with calltap absent",
                        lambda _: run_loop(calls.workers.with_layer, "plain_call", str(CHEAP))[0]),
    ]
    in_turns(*cases)
    return cases, [
        Target("Added by an idle scope", [scope, empty], excess, 0.5, "ns"),
        Target("The same, while other sites are traced", [beside, empty], excess, 0.5, "ns"),
        Target("Idle scope, to two disabled LTTng tracepoints", [scope, lttng], ratio, 1),
        Target("Added by an idle API function", [function, plain], excess, 0.5, "ns"),
        Target("Added by an optional scope", [optional, empty], excess, 0.5, "ns"),
        Target("Added by an optional layer", [layered, unlayered], excess, 0.5, "ns"),
        Target("Idle wrapper, to a plain call", [wrapper, plain], ratio, 2),
    ]


def plan_dispatch(calls: Calls, plain: Case) -> Plan:
    cases = [
        bare := calls.loop("Call through a layer that only calls two empty callbacks", "bare_call"),
        traced := calls.loop("API function, one empty tracer", "api_call_empty_tracer"),
        toggled := calls.loop("The same, with 1,000 toggles a second elsewhere", "api_call_toggling"),
        few := calls.toggle(10_000),
        many := calls.toggle(100_000),
    ]
    in_turns(bare, traced, toggled)
    return cases, [
        Target("One empty tracer, to a plain call", [traced, plain], ratio, 3),
        Target("One empty tracer, to that bare layer", [traced, bare], ratio, 1.1),
        Target("The floor of such a layer, to a plain call", [bare, plain], ratio, None),
        Target("With toggles elsewhere, to without", [toggled, traced], ratio, 1.05),
        Target("Enable and disable on 10,000 sites", [few], float, 10, "ms"),
        Target("Ten times the sites", [many, few], ratio, 11),
    ]


def plan_profiler(calls: Calls) -> Plan:
    log, accum, both = (calls.beside_ucx(mode) for mode in ("log", "accum", "accum,log"))
    cases = [
        clock := calls.loop("Two clock reads", "two_clock_reads", TIMED),
        *log, *accum, *both,
        thinned := Case("Scope in `accum` mode with `--time-every 32`",
                        lambda scratch: calls.record(scratch, "scope", "accum", "--time-every", "32")),
        slow := Case("Scope in `accum,log` mode: events on a slow path", calls.slow_share, "in a million"),
        pair := calls.profiled("Scope in `accum,log` mode, on two threads at once",
                               "scope_two_threads", "accum,log", threads=2),
        apart := Case("Scope in `accum,log` mode, in two processes at once", calls.in_two_processes),
        calls.profiled("Scope in `tree` mode", "scope", "tree"),
        statement := calls.profiled("`CALLTAP_LOG` with four integers", "log_statement", "log"),
        stream := Case("Wrapped call in `stream` mode", calls.streamed),
        uftrace := Case("Library call in uftrace", partial(in_uftrace, calls.workers, SLOW),
                        missing=lacking("uftrace:uftrace")),
        lttng := Case("Call between two LTTng tracepoints", partial(in_lttng, calls.workers, SLOW),
                      missing=lacking("liblttng-ust-dev:lttng-ust.pc", "lttng-tools:lttng",
                                      "babeltrace2:babeltrace2")),
    ]
    in_turns(clock, *log, *accum, *both, thinned, pair, statement)
    in_turns(stream, uftrace, lttng)
    return cases, [
        Target("`accum` with `--time-every 32`, to UCX's `accum`", [thinned, accum[1]], ratio, 0.5),
        Target("Events on a slow path", [slow], float, 100, "in a million"),
        Target("`log`, to UCX's", log, ratio, 1),
        Target("`accum`, to UCX's", accum, ratio, 1.1),
        Target("`accum,log`, to UCX's", both, ratio, 1.2),
        Target("Two threads' rate, to one's", [both[0], pair], lambda one, two: 2 * ratio(one, two), 1.9,
               is_floor=True),
        Target("The same for two processes, which share nothing", [both[0], apart],
               lambda one, two: 2 * ratio(one, two), None),
        Target("`CALLTAP_LOG`, to one clock read", [statement, clock],
               lambda measured, two_reads: 2 * ratio(measured, two_reads), 1.25),
        Target("uftrace, to a wrapped call in `stream`", [uftrace, stream], ratio, 6, is_floor=True),
        Target("LTTng, to the same", [lttng, stream], ratio, 6, is_floor=True),
    ]


def plans(workers: Workers) -> list[Plan]:
    calls = Calls(workers)
    plain = calls.loop("Plain call into a shared library", "plain_call")
    return [plan_idle(calls, plain), plan_dispatch(calls, plain), plan_profiler(calls)]
