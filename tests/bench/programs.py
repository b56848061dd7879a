"""The reference workloads. The first three run the distribution's own stripped builds."""

import functools
import shutil
from pathlib import Path

from measure import measure

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
WORKLOADS = HERE / "workloads"

COMPILE = ["g++", "-O2", "-c", WORKLOADS / "compile.cpp", "-o", "/dev/null"]
INTERPRET = ["/usr/bin/python3", WORKLOADS / "interpret.py"]
QUERY = ["sqlite3", ":memory:", "-init", "/dev/null", f'.read "{WORKLOADS / "query.sql"}"']


@functools.cache
def build(source, *flags):
    """Compile into the scratch directory, once. Gives the program's path."""
    program = Path(source.stem).resolve()
    compiler = "c++" if source.suffix == ".cpp" else "cc"
    measure([compiler, "-O2", "-D_GNU_SOURCE", "-pthread", source, *flags, "-o", program])
    return program


def build_with_recorder(source):
    """The same for a program that uses the code of record/ and lib/."""
    built = Path(shutil.which("flamerec-record")).resolve().parent.parent
    libraries = measure(["pkg-config", "--libs", "libdw", "libelf", "libtraceevent", "libzstd",
                         "jansson", "zlib", "liblzma"]).output.split()
    return build(source, f"-I{ROOT}", f"-I{ROOT}/include", built / "record.a", built / "lib.a",
                 *libraries, "-lpfm", "-lm")
