"""the slowdown of a flood of context switches, and the stacks of a quiet thread beside it"""

import os

import programs
from bench import ratios
from recorders import FLAMEREC, FLOOR, UNRECORDED, Floor, Perf, folded
from release import HigherIsBetter

ROUNDS_FACTOR = 2

# perf would write a gigabyte, so it writes to /dev/null and is not slowed by the disk.
SWITCH_PERF = Perf("perf, stacks at switches", "-e", "context-switches/period=1/", "-o", os.devnull)
SUBSAMPLING_FLOOR = Floor("discarding reader, some stacks", "subsample")
SWITCH_FLOOR = Floor("discarding reader, no stacks", "switches")


def napper_share():
    """The percentage of the napping thread's waiting time that is under its own function."""
    waits = list(folded("--off-cpu", "--no-inline", "--comm", "napper"))
    with_stack = sum(weight for frames, weight in waits if "napper" in frames[1:])
    return 100 * with_stack / sum(weight for _, weight in waits)


def workload():
    return ["taskset", "-c", min(os.sched_getaffinity(0)),
            programs.build(programs.WORKLOADS / "storm.c")]


def run(bench):
    recorders = bench.with_peers(SWITCH_PERF, FLOOR, SUBSAMPLING_FLOOR, SWITCH_FLOOR)
    shares = []

    def round_trip(recorder):
        microseconds = float(recorder.record(workload()).output)
        if recorder is FLAMEREC:
            shares.append(napper_share())
        return microseconds

    times = bench.alternate([UNRECORDED, *recorders], round_trip, rounds=2 * bench.rounds,
                            quick_seconds=40)
    bench.show("a round trip, unrecorded", times[UNRECORDED], "us")
    for recorder in recorders:
        bench.show(f"slowdown: {recorder}", ratios(times[recorder], times[UNRECORDED]), "x",
                   at_most=[1.45] * (recorder is FLAMEREC))
    bench.show("the quiet thread's waiting that has a stack", shares, "%", at_least=[95])


def figures():
    return lambda: {
        "a round trip while recorded, us": float(FLAMEREC.record(workload()).output),
        "the quiet thread's waiting that has a stack, %": HigherIsBetter(napper_share()),
    }
