"""the size of the HTML page, and how soon a large one paints"""

import os
import shutil
from pathlib import Path

import programs
import synthetic
from measure import Unavailable, measure


def write_page(recording):
    page = Path(recording).with_suffix(".html").resolve()
    return page, measure(["flamerec", "report", recording, "-o", page])


def megabytes(path):
    return path.stat().st_size / 1e6


def find_browser_driver():
    script = 'source "$0/scripts/lib/prelude.bash" && echo "$CACHE/npm/test/node_modules"'
    modules = measure(["bash", "-c", script, synthetic.ROOT]).output.strip()
    if not os.path.isdir(f"{modules}/playwright-core") or not shutil.which("chromium"):
        raise Unavailable("needs chromium and playwright-core: run scripts/install-deps test")
    return ["env", f"NODE_PATH={modules}", "node", programs.HERE / "first_paint.cjs"]


def record_compile():
    measure(["flamerec", "record", "-q", "-o", "compile.frec", "--", *programs.COMPILE])
    return "compile.frec"


def run(bench):
    small, _ = write_page(record_compile())
    bench.show("compile: page", [megabytes(small)], "MB", at_most=[1])

    large, cost = write_page(synthetic.recording(1_000_000, 100_000))
    bench.show("1M samples, 100k stacks: page", [megabytes(large)], "MB")
    bench.show("1M samples, 100k stacks: writing it", [1000 * cost.seconds], "ms")

    driver = find_browser_driver()
    paints = bench.alternate([small, large], lambda page: float(measure([*driver, page]).output))
    bench.show("compile: first paint", paints[small], "ms")
    bench.show("1M samples, 100k stacks: first paint", paints[large], "ms", at_most=[2000])


def figures():
    driver = find_browser_driver()
    recordings = {"compile": record_compile(),
                  "1M samples, 100k stacks": synthetic.recording(1_000_000, 100_000)}

    def measure_once():
        found = {}
        for name, recording in recordings.items():
            page, cost = write_page(recording)
            found[f"{name}: page, MB"] = megabytes(page)
            found[f"{name}: writing it, ms"] = 1000 * cost.seconds
            found[f"{name}: first paint, ms"] = float(measure([*driver, page]).output)
        return found

    return measure_once
