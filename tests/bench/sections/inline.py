"""from a recording of a large -O2 -g program to its stacks, with inline frames"""

import programs
from measure import time_and_memory
from recorders import FLAMEREC
from sections.fold import compare_folding

ROUNDS_FACTOR = 2


def workload():
    return [programs.build(programs.WORKLOADS / "inlined.cpp", "-g")]


def run(bench):
    compare_folding(bench, workload(), [], ["--inline"], at_least=[5, 10])


def figures():
    FLAMEREC.record(workload())
    return lambda: time_and_memory("collapse", ["flamerec", "collapse"])
