"""the share of stacks lost while large programs start: a cold `rustc -O`, and headless Chromium

The recorder reads a file's unwind tables and symbols when its first sample arrives. rustc's files
are first dropped from the page cache, which works only for pages that no process has mapped.
"""

import os
import re
import shutil
import tempfile

import programs
from measure import Failure, Unavailable
from recorders import FLAMEREC
from release import HigherIsBetter

CHROMIUM_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                  "--disable-background-networking", "--disable-component-update",
                  "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]


def share_lost(command):
    errors = FLAMEREC.record(command).errors
    summary = re.search(r"^flamerec: ([\d,]+) samples.* ([\d,]+) lost$", errors, re.MULTILINE)
    if not summary:
        raise Failure(f"the summary gives no losses:\n{errors}")
    kept, lost = (int(count.replace(",", "")) for count in summary.groups())
    return 100 * lost / (kept + lost)


def drop_from_cache(path):
    with open(path, "rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def cold_rustc():
    root = programs.rustc().parent.parent
    for pattern in ("bin/rustc", "lib/**/librustc_driver*", "lib/**/libLLVM*"):
        for path in root.glob(pattern):
            drop_from_cache(path)
    source = programs.ROOT / "tests/workloads/names/work.rs"
    return share_lost([root / "bin/rustc", "-O", source, "-o", "work"])


def chromium():
    flags = CHROMIUM_FLAGS + ["--no-sandbox"] * (os.geteuid() == 0)
    page = (programs.WORKLOADS / "busy_page.html").as_uri()
    with tempfile.TemporaryDirectory(dir=".", ignore_cleanup_errors=True) as profile:
        return share_lost(["chromium", *flags, f"--user-data-dir={profile}", "--dump-dom", page])


def installed():
    found = {label: record for label, program, record in (
        ("cold rustc", "rustc", cold_rustc), ("Chromium", "chromium", chromium))
        if shutil.which(program)}
    if not found:
        raise Unavailable("needs rustc or chromium")
    return found


def run(bench):
    cases = installed()
    for label, values in bench.alternate(cases, lambda label: cases[label]()).items():
        bench.show(f"{label}: lost", values, "%", at_most=[0.5])


def figures():
    cases = installed()
    return lambda: {f"{label}: stacks that are not lost, %": HigherIsBetter(100 - record())
                    for label, record in cases.items()}
