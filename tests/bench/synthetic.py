"""Made-up recordings, larger than a workload could give in the time that a benchmark has."""

import shutil
import subprocess
from pathlib import Path

from measure import Failure
from programs import HERE, build

ROOT = HERE.parent.parent


def recording(samples, stacks):
    """Write one into the scratch directory, and give its path."""
    library = Path(shutil.which("flamerec-report")).resolve().parent.parent / "lib.a"
    program = build(HERE / "synthesize.c", f"-I{ROOT}/include", library, "-lzstd", "-lm")
    path = Path(f"synthetic-{samples}-{stacks}.frec")
    with path.open("wb") as output:
        if subprocess.run([program, str(samples), str(stacks)], stdout=output).returncode:
            raise Failure(f"cannot write {path}")
    return path
