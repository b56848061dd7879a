"""the samples a second that one recorder can take, with `compile` replayed as if on 128 CPUs

The rate is by the CPU time of the draining thread, which is the limit. Writing the rings is left
out, since on a real machine the other CPUs do that.
"""

import json
import os

import programs
from measure import measure

TAPE = "compile.tape"
CPUS = 128
NEEDED = CPUS * 1000
# A mode of replay.c, what it stands for, and its passes.
MODES = {
    "same": ("one job on all CPUs", 40),
    "fresh": ("no stack repeats", 10),
}


def run(bench):
    tape, replay = (programs.build_with_recorder(programs.HERE / name)
                    for name in ("tape.c", "replay.c"))
    measure([tape, TAPE, "-o", os.devnull, "--no-sched", "--", *programs.COMPILE])
    results = bench.alternate(
        MODES,
        lambda mode: json.loads(measure([replay, TAPE, CPUS, MODES[mode][1], mode]).output))
    os.remove(TAPE)
    for mode, runs in results.items():
        label = MODES[mode][0]
        bench.show(f"{label}: samples a second",
                   [each["samples"] / each["draining"] for each in runs], "", at_least=[NEEDED])
        bench.show(f"{label}: compressing takes",
                   [100 * NEEDED * each["others"] / each["samples"] for each in runs], "%")
        bench.show(f"{label}: complete stacks",
                   [100 * each["complete"] / each["samples"] for each in runs], "%")
    bench.show(f"rings of {CPUS} CPUs, in MiB", [results["same"][0]["ring_bytes"] >> 20], "",
               at_most=[576])
