"""bytes a sample, and the share of stacks that reach the program's entry

One rule judges every recorder, and it goes by names rather than by what a recorder claims. perf's
file has no names in it; the others' have.
"""

import re

import programs
from bench import ratios
from recorders import FLAMEREC, PERF, SAMPLY

# samply drops a leading underscore, and calls a nameless entry EntryPoint.
ENTRY = re.compile(r"_*(start$|libc_start_|dl_start|clone3?$|start_thread$)|EntryPoint$")

# The command, the most bytes a sample, and the least percentage of complete stacks.
WORKLOADS = {
    "compile": (programs.COMPILE, [25, 18], [98]),
    "interpret": (programs.INTERPRET, [], [99.5]),
    "query": (programs.QUERY, [], [99.5]),
}


def is_complete(frames):
    """In a stripped program the entry itself has no name, but the function that it calls has."""
    return "[truncated]" not in frames and any(map(ENTRY.match, frames[:2]))


def examine(recorder, command):
    recorder.record(command)
    samples = complete = 0
    for frames, count in recorder.stacks():
        samples += count
        complete += count * is_complete(frames)
    return recorder.size() / samples, 100 * complete / samples


def run(bench):
    recorders = bench.with_peers(PERF, SAMPLY)
    for name, (command, most_bytes, least_complete) in WORKLOADS.items():
        results = bench.alternate(recorders, lambda each: examine(each, command), quick_seconds=10)
        sizes = {recorder: [size for size, _ in runs] for recorder, runs in results.items()}
        for recorder in recorders:
            ours = recorder is FLAMEREC
            bench.show(f"{name}: {recorder}, complete stacks",
                       [complete for _, complete in results[recorder]], "%",
                       at_least=least_complete * ours)
            bench.show(f"{name}: {recorder}, bytes a sample", sizes[recorder], "B",
                       at_most=most_bytes * ours)
            if not ours:
                bench.show(f"{name}: smaller than {recorder}",
                           ratios(sizes[recorder], sizes[FLAMEREC]), "x")
