"""the callers above a 128 KiB frame, when two of them take turns every 20 ms

Each caller has a leaf of its own, so every stack is known to be right, wrong or marked.
"""

import programs
from measure import measure
from recorders import FLAMEREC
from release import HigherIsBetter

PREFIXES = {
    "as root": [],
    "without privileges": ["setpriv", "--bounding-set=-all", "--inh-caps=-all"],
}


def examine(command):
    measure(command)
    total = right = wrong = 0
    for frames, count in FLAMEREC.stacks():
        for caller, other in (("red", "blue"), ("blue", "red")):
            if f"{caller}_leaf" in frames:
                total += count
                right += count * (caller in frames)
                wrong += count * (other in frames)
    return 100 * right / total, 100 * wrong / total


def recording_command():
    source = programs.ROOT / "tests/workloads/deep_stacks.c"
    return FLAMEREC.command([programs.build(source, "-fomit-frame-pointer"), "turns", "3000"])


def run(bench):
    command = recording_command()
    results = bench.alternate(PREFIXES, lambda label: examine(PREFIXES[label] + command))
    for label, runs in results.items():
        bench.show(f"{label}: the right caller", [right for right, _ in runs], "%", at_least=[90])
        bench.show(f"{label}: the wrong caller", [wrong for _, wrong in runs], "%", at_most=[1])


def figures():
    command = recording_command()
    return lambda: {"samples without a wrong caller, %": HigherIsBetter(100 - examine(command)[1])}
