"""The reference workloads. The first three run the distribution's own stripped builds."""

import functools
from pathlib import Path

from measure import measure

HERE = Path(__file__).resolve().parent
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
