"""the time that recording `true` takes"""

from recorders import FLAMEREC, FLOOR, PERF, SAMPLY


def run(bench):
    bench.require(PERF)
    costs = bench.alternate(bench.with_peers(PERF, SAMPLY, FLOOR),
                            lambda recorder: recorder.record(["true"]), rounds=2 * bench.rounds)
    bench.show_speed(costs, FLAMEREC, at_least=[6])
