"""Made-up recordings, larger than a workload could give in the time that a benchmark has."""

import shutil
import subprocess
from pathlib import Path

from measure import Failure
from programs import HERE, build

ROOT = HERE.parent.parent


def write(name, *arguments):
    """Run synthesize.c into a file in the scratch directory, and give its path."""
    library = Path(shutil.which("flamerec-report")).resolve().parent.parent / "lib.a"
    program = build(HERE / "synthesize.c", f"-I{ROOT}/include", f"-I{ROOT}",
                    ROOT / "tests/support/busy_server.c", library, "-lzstd", "-lm")
    path = Path(f"{name}.frec")
    with path.open("wb") as output:
        if subprocess.run([program, *map(str, arguments)], stdout=output).returncode:
            raise Failure(f"cannot write {path}")
    return path


def recording(samples, stacks):
    """Samples alone, in that many distinct stacks."""
    return write(f"synthetic-{samples}-{stacks}", samples, stacks)


def busy_server(seconds):
    """Samples of 16 CPUs, 50,000 switches a second, and counters that are read each second."""
    return write(f"busy-server-{seconds}", "-d", seconds, "-c", "1s")
