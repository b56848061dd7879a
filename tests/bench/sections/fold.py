"""from a recording of `compile` to its stacks, without inline frames"""

import programs
from measure import measure, time_and_memory
from recorders import FLAMEREC, PLAIN_PERF

ROUNDS_FACTOR = 4


def compare_folding(bench, workload, our_flags, perf_flags, at_least):
    """perf is timed only until it has printed its text, which a script would still have to fold."""
    bench.require(PLAIN_PERF)
    FLAMEREC.record(workload)
    PLAIN_PERF.record(workload)
    ours = " ".join(["flamerec collapse", *our_flags])
    commands = {
        ours: ours.split(),
        " ".join(["perf script", *perf_flags]): [*PLAIN_PERF.PROGRAM, "script", *perf_flags],
    }
    costs = bench.alternate(commands, lambda name: measure(commands[name], keep_output=False))
    bench.show_speed(costs, ours, at_least)


def run(bench):
    compare_folding(bench, programs.COMPILE, ["--no-inline"], ["--no-inline"], at_least=[30])


def figures():
    FLAMEREC.record(programs.COMPILE)
    return lambda: time_and_memory("collapse", ["flamerec", "collapse", "--no-inline"])
