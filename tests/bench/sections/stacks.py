"""bytes a sample, and the share of stacks that reach the program's entry

A stack reaches the entry if its outermost frames have the name of an entry point, whatever the
recorder claims. Those with a [gap] do, and their share is given too. The sizes favour perf, whose
file holds no names, while the others' files do.
"""

import re
import shutil

import programs
from bench import ratios
from recorders import FLAMEREC, PERF, SAMPLY
from release import HigherIsBetter

# samply drops a leading underscore, and calls a nameless entry EntryPoint.
ENTRY = re.compile(r"_*(start$|libc_start_|dl_start|clone3?$|start_thread$)|EntryPoint$")

# The command, and its targets: maximum bytes a sample, and minimum percentage that reach the entry.
WORKLOADS = {
    "compile": (programs.COMPILE, [25, 18], [99.9]),
    "interpret": (programs.INTERPRET, [], [99.5]),
    "query": (programs.QUERY, [], [99.5]),
}
if shutil.which("rustc"):
    RUSTC = [programs.rustc(), "-O", programs.WORKLOADS / "words.rs", "-o", "words"]
    WORKLOADS["rustc"] = (RUSTC, [], [99])


def reaches_entry(frames):
    """In a stripped program the entry itself has no name, but the function that it calls has."""
    return "[truncated]" not in frames and any(map(ENTRY.match, frames[:2]))


def examine(recorder, command):
    recorder.record(command)
    samples = complete = with_gap = 0
    for frames, count in recorder.stacks():
        samples += count
        complete += count * reaches_entry(frames)
        with_gap += count * ("[gap]" in frames)
    return recorder.size() / samples, 100 * complete / samples, 100 * with_gap / samples


def run(bench):
    recorders = bench.with_peers(PERF, SAMPLY)
    for name, (command, bytes_max, complete_min) in WORKLOADS.items():
        results = bench.alternate(recorders, lambda each: examine(each, command), quick_seconds=10)
        sizes = {recorder: [size for size, _, _ in runs] for recorder, runs in results.items()}
        for recorder in recorders:
            ours = recorder is FLAMEREC
            bench.show(f"{name}: {recorder}, reach the entry",
                       [complete for _, complete, _ in results[recorder]], "%",
                       at_least=complete_min * ours)
            if ours:
                bench.show(f"{name}: {recorder}, with a [gap]",
                           [with_gap for _, _, with_gap in results[recorder]], "%")
            bench.show(f"{name}: {recorder}, bytes a sample", sizes[recorder], "B",
                       at_most=bytes_max * ours)
            if not ours:
                bench.show(f"{name}: smaller than {recorder}",
                           ratios(sizes[recorder], sizes[FLAMEREC]), "x")


def figures():
    def measure_once():
        found = {}
        for name, (command, _, _) in WORKLOADS.items():
            size, complete, _ = examine(FLAMEREC, command)
            found[f"{name}: bytes a sample"] = size
            found[f"{name}: stacks that reach the entry, %"] = HigherIsBetter(complete)
        return found

    return measure_once
