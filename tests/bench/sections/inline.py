"""from a recording of a large -O2 -g program to its stacks, with inline frames"""

import programs
from sections.fold import compare_folding


def run(bench):
    program = programs.build(programs.WORKLOADS / "inlined.cpp", "-g")
    compare_folding(bench, [program], [], ["--inline"], at_least=[5, 10])
