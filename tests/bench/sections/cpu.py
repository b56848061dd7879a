"""the recorder's own CPU time on `compile`, as a share of the workload's"""

import programs
from bench import ratios
from recorders import FLAMEREC, FLOOR, PERF, SAMPLY


def share(recorder):
    cost = recorder.record(programs.COMPILE)
    return 100 * cost.own_cpu / cost.children_cpu


def run(bench):
    shares = bench.alternate(bench.with_peers(PERF, SAMPLY, FLOOR), share, quick_seconds=45)
    for recorder, values in shares.items():
        bench.show(recorder.name, values, "%")
    for peer in list(shares)[1:]:
        bench.show(f"flamerec / {peer}", ratios(shares[FLAMEREC], shares[peer]), "x",
                   at_most=[1, 1 / 3] * (peer is PERF))


def figures():
    return lambda: {"the recorder's CPU time, %": share(FLAMEREC)}
