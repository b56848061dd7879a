"""from a DWARF perf.data of `compile` to its stacks, without inline frames"""

import os

import programs
from measure import measure
from recorders import PLAIN_PERF


def run(bench):
    """perf is timed as far as its text, which a script would still have to fold."""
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
