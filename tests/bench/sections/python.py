"""what Python's frames cost on `interpret`, beside py-spy, and what other programs pay for them

The recorder counts how it got each stack's Python callers: from a read of that very moment, as an
estimate from another read, not at all (a gap), or with no Python frame.
"""

import json

import programs
from bench import ratios
from measure import Failure, measure
from recorders import FLAMEREC, UNRECORDED, Flamerec, Recorder, folded

TALLIES = ("read", "estimated", "gap", "unread")
NO_PYTHON = Flamerec("flamerec --no-python", "--no-python")
# The script times itself, so that no profiler's start or finish counts as a slowdown.
TIMED = [programs.INTERPRET[0], "-c",
         "import runpy, sys, time; start = time.monotonic(); runpy.run_path(sys.argv[1]); "
         "print('took', time.monotonic() - start, time.process_time())", programs.INTERPRET[1]]


class PySpy(Recorder):
    files = ("py-spy.txt",)

    def command(self, workload):
        # It refuses any other program, such as the one that tries whether a recorder works.
        if workload[0] != programs.INTERPRET[0]:
            return ["py-spy", "--version"]
        return ["py-spy", "record", "--nonblocking", "--rate", "999", "--format", "raw",
                "--output", self.files[0], "--", *workload]


PY_SPY = PySpy("py-spy --nonblocking")


def time_script(recorder):
    """The script's own seconds, and the recorder's CPU time as a percentage of the script's."""
    cost = recorder.record(TIMED)
    _, seconds, cpu = next(line for line in cost.output.splitlines() if "took " in line).split()
    return float(seconds), 100 * cost.own_cpu / float(cpu)


def examine_file():
    """The bytes for each sample of `interpret`, and the percentage of stacks in each tally."""
    FLAMEREC.record(programs.INTERPRET)
    samples = sum(count for _, count in folded("--unit", "samples"))
    events = json.loads(measure(["flamerec", "report", "--view", "events", "--limit", "1",
                                 "--format", "json"]).output)
    tallies = {tally["name"]: tally["count"] for tally in events["tallies"]}
    counts = [tallies.get(f"python.{name}", 0) for name in TALLIES]
    if not sum(counts):
        raise Failure("no stack has a Python frame")
    return FLAMEREC.size() / samples, *(100 * count / sum(counts) for count in counts)


def other_program_share(recorder):
    cost = recorder.record(programs.QUERY)
    return 100 * cost.own_cpu / cost.children_cpu


def run(bench):
    recorders = bench.with_peers(NO_PYTHON, PY_SPY)
    runs = bench.alternate([UNRECORDED, *recorders], time_script, rounds=2 * bench.rounds)
    seconds = {recorder: [result[0] for result in runs[recorder]] for recorder in runs}
    for recorder in recorders:
        bench.show(f"slowdown: {recorder}", ratios(seconds[recorder], seconds[UNRECORDED]), "x",
                   at_most=[1.03] * (recorder is FLAMEREC))
    for recorder in recorders:
        bench.show(f"CPU time: {recorder}", [share for _, share in runs[recorder]], "%",
                   at_most=[10] * (recorder is FLAMEREC))

    files = bench.alternate([FLAMEREC], lambda _: examine_file(), quick_seconds=5)[FLAMEREC]
    sizes, *shares = zip(*files)
    bench.show("bytes a sample", sizes, "B", at_most=[20])
    for tally, values in zip(TALLIES, shares):
        bench.show(f"stacks counted as python.{tally}", values, "%")

    others = bench.alternate([FLAMEREC, NO_PYTHON], other_program_share, quick_seconds=15)
    bench.show("CPU time on `query`: flamerec / --no-python",
               ratios(others[FLAMEREC], others[NO_PYTHON]), "x", at_most=[1.05])


def figures():
    return lambda: {"the script's time while recorded, s": time_script(FLAMEREC)[0]}
