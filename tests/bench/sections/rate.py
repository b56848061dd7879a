"""sampling `compile` at 20 kHz: the share that is lost, and whether stacks stay complete"""

import re

import programs
from measure import Failure
from recorders import FLAMEREC, Flamerec
from release import HigherIsBetter
from sections.stacks import reaches_entry

FAST = Flamerec("20 kHz", "-F", "20000")


def examine(recorder):
    cost = recorder.record(programs.COMPILE)
    summary = re.search(r"([\d,]+) lost$", cost.errors, re.MULTILINE)
    if not summary:
        raise Failure(f"the summary gives no losses:\n{cost.errors}")
    lost = int(summary[1].replace(",", ""))
    stacks = recorder.stacks()
    samples = sum(count for _, count in stacks)
    complete = sum(count for frames, count in stacks if reaches_entry(frames))
    kept = samples - sum(count for frames, count in stacks if "[no stack]" in frames)
    return {
        "rate": samples / cost.children_cpu,
        "lost": 100 * lost / (kept + lost),
        "complete": 100 * complete / samples,
        "complete of kept": 100 * complete / kept,
        "cpu": 100 * cost.own_cpu / cost.children_cpu,
    }


def run(bench):
    usual, fast = bench.alternate([FLAMEREC, FAST], examine, quick_seconds=45).values()
    bench.show("samples a second of the workload's CPU time", [each["rate"] for each in fast], "")
    bench.show("lost", [each["lost"] for each in fast], "%", at_most=[1])
    bench.show("the recorder's CPU time", [each["cpu"] for each in fast], "%")
    bench.show("stacks that reach the entry", [each["complete"] for each in fast], "%")
    # Two runs at 999 Hz differ by about 0.2 percentage points, so the target allows 0.3.
    for key, label in (("complete", "those, minus the share at 999 Hz"),
                       ("complete of kept", "the same without the lost samples")):
        bench.show(label, [a[key] - b[key] for a, b in zip(fast, usual)], "%", at_least=[-0.3])


def figures():
    def measure_once():
        found = examine(FAST)
        return {
            "samples that are not lost, %": HigherIsBetter(100 - found["lost"]),
            "stacks that reach the entry, %": HigherIsBetter(found["complete"]),
            "the recorder's CPU time, %": found["cpu"],
        }

    return measure_once
