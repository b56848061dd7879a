"""the recorder's own CPU time on one thread that computes for 10 s, as a share of that time"""

import programs
from recorders import FLAMEREC, FLOOR, PERF

SECONDS = 10


def share(recorder):
    program = programs.build(programs.ROOT / "tests/workloads/crowd.c")
    cost = recorder.record([program, 1, SECONDS * 10**6])
    return 100 * cost.own_cpu / cost.children_cpu


def run(bench):
    shares = bench.alternate(bench.with_peers(PERF, FLOOR), share, quick_seconds=45)
    for recorder, values in shares.items():
        bench.show(recorder.name, values, "%", at_most=[0.5] * (recorder is FLAMEREC))


def figures():
    return lambda: {"the recorder's CPU time, %": share(FLAMEREC)}
