"""what Python's frames cost on `interpret`, beside py-spy, and what other programs pay for them

The recorder counts how it got each stack's Python callers: from a read of that very moment, as an
estimate from another read, not at all (a gap), or with no Python frame.

The machine's speed varies from second to second by far more than recording slows the script. So a
recorded and an unrecorded copy of it take turns, one pass of its loop at a time. Two unrecorded
copies show how finely that measures, and the discarding reader what the kernel's sampling costs.
"""

import json
import os
import socket
import subprocess
from contextlib import contextmanager

import programs
from bench import ratios
from measure import Failure, measure
from recorders import FLAMEREC, FLOOR, UNRECORDED, Flamerec, Recorder, folded

TALLIES = ("read", "estimated", "gap", "unread")
NO_PYTHON = Flamerec("flamerec --no-python", "--no-python")
# The script times itself, so that no profiler's start or finish counts as a slowdown.
TIMED = [programs.INTERPRET[0], "-c",
         "import runpy, sys, time; start = time.monotonic(); runpy.run_path(sys.argv[1]); "
         "print('took', time.monotonic() - start, time.process_time())", programs.INTERPRET[1]]
IN_TURNS = [programs.INTERPRET[0], programs.HERE / "in_turns.py", programs.INTERPRET[1]]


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


@contextmanager
def copy_in_turns(recorder):
    """Gives the channel to in_turns.py. It is not standard input, which py-spy does not pass on."""
    ours, theirs = socket.socketpair()
    with theirs:
        command = [str(word) for word in recorder.command([*IN_TURNS, theirs.fileno()])]
        # With a seed of its own, each copy would have other collisions in its dictionaries.
        process = subprocess.Popen(command, env={**os.environ, "PYTHONHASHSEED": "0"},
                                   pass_fds=[theirs.fileno()], stdout=subprocess.DEVNULL,
                                   stderr=subprocess.DEVNULL)
    with process, ours, ours.makefile("rw") as channel:
        yield channel


def read_figure(channel):
    if line := channel.readline():
        return float(line)
    raise Failure("the script ended before its last pass")


def slowdown(recorder):
    with copy_in_turns(recorder) as recorded, copy_in_turns(UNRECORDED) as plain:
        seconds = {recorded: 0, plain: 0}
        passes = min(map(read_figure, seconds))
        for done in range(int(passes)):
            for channel in list(seconds)[::-1 if done % 2 else 1]:
                print(file=channel, flush=True)
                seconds[channel] += read_figure(channel)
    return seconds[recorded] / seconds[plain]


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
    slowdowns = bench.alternate([*recorders, FLOOR, UNRECORDED], slowdown, rounds=3 * bench.rounds)
    for recorder, values in slowdowns.items():
        bench.show(f"slowdown: {recorder}", values, "x", at_most=[1.03] * (recorder is FLAMEREC))
    runs = bench.alternate(recorders, time_script, quick_seconds=10)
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
