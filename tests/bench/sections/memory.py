"""the recorder's peak resident memory on `compile`, beside its rings"""

import programs
from recorders import FLAMEREC, PERF, SAMPLY


def run(bench):
    peaks = bench.alternate(
        bench.with_peers(PERF, SAMPLY),
        lambda recorder: recorder.record(programs.COMPILE, memory=True).peak_megabytes,
        quick_seconds=40,
    )
    for recorder, values in peaks.items():
        bench.show(recorder.name, values, "MB", at_most=[100, 50] * (recorder is FLAMEREC))
