"""The reference workloads. The first three run the distribution's own stripped builds."""

import functools
import shutil
import tempfile
from pathlib import Path

from measure import measure

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
WORKLOADS = HERE / "workloads"

COMPILE = ["g++", "-O2", "-c", WORKLOADS / "compile.cpp", "-o", "/dev/null"]
INTERPRET = ["/usr/bin/python3", WORKLOADS / "interpret.py"]
QUERY = ["sqlite3", ":memory:", "-init", "/dev/null", f'.read "{WORKLOADS / "query.sql"}"']


def rustc():
    """The compiler itself, since the `rustc` on PATH may be a launcher."""
    return Path(measure(["rustc", "--print", "sysroot"]).output.strip()) / "bin/rustc"


@functools.cache
def build(source, *flags):
    """Compile into the scratch directory, once. Returns the program's path."""
    program = Path(tempfile.mkdtemp(dir=".")).resolve() / source.stem
    compiler = "c++" if source.suffix == ".cpp" else "cc"
    measure([compiler, "-O2", "-D_GNU_SOURCE", "-pthread", source, *flags, "-o", program])
    return program


def build_with_recorder(name):
    """The same for a program of this folder that uses the code of record/ and lib/.

    It is built for the flamerec that is first on PATH. An earlier commit has its own copy of the
    source, which fits its own headers.
    """
    built = Path(shutil.which("flamerec-record")).resolve().parent.parent
    root = built.parent if (built.parent / "tests/bench").is_dir() else ROOT
    libraries = measure(["pkg-config", "--libs", "libdw", "libelf", "libtraceevent", "libzstd",
                         "jansson", "zlib", "liblzma"]).output.split()
    return build(root / "tests/bench" / name, f"-I{root}", f"-I{root}/include", built / "record.a",
                 built / "lib.a", *libraries, "-lpfm", "-lm")
