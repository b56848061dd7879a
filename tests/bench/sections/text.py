"""from the `perf script` text of `compile` to folded stacks"""

import os
import random
import shutil
import subprocess

import programs
from measure import measure, time_and_memory
from recorders import PLAIN_PERF

BYTES_MIN = 300e6
DISTINCT_STACKS, DEPTH = 100_000, 60
PERL_SCRIPT = "stackcollapse-perf.pl"


def write_text():
    """Write the text once, and also many times over, so that reading it outweighs starting up.

    Returns the sizes of the two files.
    """
    once = subprocess.run([*PLAIN_PERF.PROGRAM, "script", "--no-inline"], check=True,
                          capture_output=True).stdout
    with open("once.txt", "wb") as text:
        text.write(once)
    with open("long.txt", "wb") as text:
        while text.tell() < BYTES_MIN:
            text.write(once)
    return len(once), os.path.getsize("long.txt")


def write_distinct_stacks():
    """Stacks that share almost nothing, which is the most that a fold can be made to hold."""
    generator = random.Random(1)
    frames = [f"\t{4096 + 16 * i:x} walk_{i}+0x1 (/bin/app)\n" for i in range(4)]
    with open("distinct.txt", "w") as text:
        for i in range(DISTINCT_STACKS):
            stack = "".join(generator.choices(frames, k=DEPTH))
            text.write(f"app 10 {1 + i / 1000:.6f}: 1000 cpu-clock:\n{stack}\n")


def show_distinct_stacks(bench):
    def megabytes(*command):
        return measure([*command, "distinct.txt"], keep_output=False, memory=True).peak_megabytes

    write_distinct_stacks()
    label = f"memory for {DISTINCT_STACKS:,} distinct stacks of {DEPTH} frames"
    bench.show(label, [megabytes("flamerec", "collapse")], "MB", at_most=[100])
    if shutil.which(PERL_SCRIPT):
        bench.show(f"the same for {PERL_SCRIPT}", [megabytes(PERL_SCRIPT)], "MB")
    os.remove("distinct.txt")


def run(bench):
    bench.require(PLAIN_PERF)
    PLAIN_PERF.record(programs.COMPILE)
    sizes = dict(zip(["once.txt", "long.txt"], write_text()))

    def fold(name, **watch):
        return measure(["flamerec", "collapse", name], keep_output=False, **watch)

    for name, costs in bench.alternate(sizes, fold).items():
        label = f"{sizes[name] / 1e6:.0f} MB of text"
        bench.show(label, [sizes[name] / 1e6 / cost.seconds for cost in costs], "MB/s",
                   at_least=[500] if name == "long.txt" else [])
        bench.show(f"memory for {label}", [fold(name, memory=True).peak_megabytes], "MB")
    os.remove("long.txt")
    show_distinct_stacks(bench)

    if shutil.which(PERL_SCRIPT):
        ours = "flamerec collapse"
        costs = bench.alternate([ours, PERL_SCRIPT], lambda name: measure(
            [*name.split(), "once.txt"], keep_output=False))
        bench.show_speed(costs, ours, at_least=[20])


def figures():
    PLAIN_PERF.record(programs.COMPILE)
    write_text()
    return lambda: {**time_and_memory("one copy", ["flamerec", "collapse", "once.txt"]),
                    **time_and_memory("many copies", ["flamerec", "collapse", "long.txt"])}
