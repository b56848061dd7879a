"""the recorder's peak resident memory on `compile`, not counting its rings"""

import programs
from recorders import FLAMEREC, PERF, SAMPLY


def peak(recorder):
    return recorder.record(programs.COMPILE, memory=True).peak_megabytes


def run(bench):
    peaks = bench.alternate(bench.with_peers(PERF, SAMPLY), peak, quick_seconds=40)
    for recorder, values in peaks.items():
        bench.show(recorder.name, values, "MB", at_most=[100, 50] * (recorder is FLAMEREC))


def figures():
    return lambda: {"the recorder's memory, MB": peak(FLAMEREC)}
