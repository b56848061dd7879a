"""from a recording of `compile` to its stacks, without inline frames"""

import programs
from measure import measure
from recorders import FLAMEREC, PLAIN_PERF


def compare_folding(bench, workload, our_flags, perf_flags, at_least):
    """perf is timed as far as its text, which a script would still have to fold."""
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
    compare_folding(bench, programs.COMPILE, ["--no-inline"], ["--no-inline"], at_least=[20, 50])
