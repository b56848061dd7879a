"""from a DWARF perf.data of `compile` to its stacks, without inline frames"""

import os

import programs
from measure import measure, time_and_memory
from recorders import PLAIN_PERF

ROUNDS_FACTOR = 2


def run(bench):
    """perf is timed only until it has printed its text, which a script would still have to fold."""
    bench.require(PLAIN_PERF)
    PLAIN_PERF.record(programs.COMPILE)
    ours = "flamerec collapse perf.data"
    commands = {
        ours: [*ours.split(), "--no-inline"],
        "perf script --no-inline": [*PLAIN_PERF.PROGRAM, "script", "--no-inline"],
    }
    costs = bench.alternate(commands, lambda name: measure(commands[name], keep_output=False))
    bench.show_speed(costs, ours, at_least=[5])
    measure(["flamerec", "report", "perf.data", "-o", "small.frec"])
    bench.show("size of perf.data / its .frec",
               [PLAIN_PERF.size() / os.path.getsize("small.frec")], "x")


def figures():
    PLAIN_PERF.record(programs.COMPILE)

    def measure_once():
        measure(["flamerec", "report", "perf.data", "-o", "small.frec"])
        return {
            **time_and_memory("collapse", ["flamerec", "collapse", "perf.data", "--no-inline"]),
            "its .frec, bytes": os.path.getsize("small.frec"),
        }

    return measure_once
