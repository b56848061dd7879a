"""the samples a second that one recorder can take, with `compile` replayed as if on 128 CPUs

The rate counts the CPU time of the thread that drains the rings, since that thread is the
bottleneck. Writing the rings is not counted, since on a real machine the other CPUs do that.
"""

import json
import os

import programs
from measure import measure
from release import HigherIsBetter

TAPE = "compile.tape"
CPUS = 128
NEEDED = CPUS * 1000
# For each mode of replay.c: what it stands for, and how many times it plays the recorded events.
MODES = {
    "same": ("one job on all CPUs", 40),
    "fresh": ("no stack repeats", 10),
}


def record_tape():
    tape = programs.build_with_recorder("tape.c")
    measure([tape, TAPE, "-o", os.devnull, "--no-sched", "--", *programs.COMPILE])


def replay(mode):
    program = programs.build_with_recorder("replay.c")
    return json.loads(measure([program, TAPE, CPUS, MODES[mode][1], mode]).output)


def run(bench):
    record_tape()
    results = bench.alternate(MODES, replay)
    os.remove(TAPE)
    for mode, runs in results.items():
        label = MODES[mode][0]
        bench.show(f"{label}: samples a second",
                   [each["samples"] / each["draining"] for each in runs], "", at_least=[NEEDED])
        bench.show(f"{label}: CPU for compressing",
                   [100 * NEEDED * each["others"] / each["samples"] for each in runs], "%")
        bench.show(f"{label}: complete stacks",
                   [100 * each["complete"] / each["samples"] for each in runs], "%")
    bench.show(f"rings of {CPUS} CPUs, in MiB", [results["same"][0]["ring_bytes"] >> 20], "",
               at_most=[576])


def figures():
    def measure_once():
        # The layout of a tape belongs to the build, so each build records its own.
        record_tape()
        runs = {label: replay(mode) for mode, (label, _) in MODES.items()}
        os.remove(TAPE)
        return {f"{label}: samples a second": HigherIsBetter(each["samples"] / each["draining"])
                for label, each in runs.items()}

    return measure_once
