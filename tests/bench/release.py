"""Measure this build beside that of an earlier commit, and no peers.

A section takes part through its function figures(). That prepares the inputs, and returns a
function which measures once and returns a dictionary of figures by their labels. The two builds
take turns at it, so they read the same inputs and share the machine's slow spells. A section whose
figures are brief and noisy sets ROUNDS_FACTOR, to get that many times as many rounds.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

WORSE_PERCENT_MAX = 10


class HigherIsBetter(float):
    """Marks a figure such as a rate. Any other figure is a cost."""


def build(commit, root):
    """Returns the folder of that commit's programs."""
    done = subprocess.run([root / "scripts/build-release", commit], stdout=subprocess.PIPE,
                          text=True, check=False)
    if done.returncode:
        sys.exit(f"cannot build {commit}: {done.stdout.strip()}")
    return done.stdout.strip()


def percent_worse(ours, theirs):
    change = 100 * (ours - theirs) / theirs
    return -change if isinstance(ours, HigherIsBetter) else change


def compare(bench, section, their_programs):
    our_programs = str(Path(shutil.which("flamerec")).parent)
    measure_once = section.figures()

    def measure_with(programs):
        path = os.environ["PATH"]
        os.environ["PATH"] = f"{programs}:{path}"
        try:
            return measure_once()
        finally:
            os.environ["PATH"] = path

    rounds = bench.rounds * getattr(section, "ROUNDS_FACTOR", 1)
    results = bench.alternate([our_programs, their_programs], measure_with, rounds)
    for label in results[our_programs][0]:
        ours, theirs = ([figures[label] for figures in results[programs]]
                        for programs in (our_programs, their_programs))
        print(f"  {label}")
        bench.show("  this build", ours, "")
        bench.show("  the release", theirs, "")
        bench.show("  worse by", list(map(percent_worse, ours, theirs)), "%",
                   at_most=[WORSE_PERCENT_MAX])
