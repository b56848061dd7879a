"""the time that recording `true` takes"""

from recorders import FLAMEREC, FLOOR, PERF, SAMPLY

ROUNDS_FACTOR = 4


def run(bench):
    bench.require(PERF)
    costs = bench.alternate(bench.with_peers(PERF, SAMPLY, FLOOR),
                            lambda recorder: recorder.record(["true"]), rounds=2 * bench.rounds)
    bench.show_speed(costs, FLAMEREC, at_least=[6])


def figures():
    return lambda: {"recording `true`, ms": 1000 * FLAMEREC.record(["true"]).seconds}
