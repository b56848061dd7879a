"""the size of the HTML page, the time to write it, and how soon its graph and its chart paint"""

import os
import shutil
from pathlib import Path

import programs
import synthetic
from measure import Unavailable, measure

PROCESSES = 3000
PAINTS = {"first paint": "#", "chart's paint": "#pane=chart"}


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


def record_processes():
    loop = f"for i in $(seq {PROCESSES}); do /bin/true $i; done"
    measure(["flamerec", "record", "-q", "--argv", "--wakers", "-o", "processes.frec", "--",
             "sh", "-c", loop])
    return "processes.frec"


def show_page(bench, driver, name, recording, size_max=(), paint_max=()):
    page, cost = write_page(recording)
    bench.show(f"{name}: page", [megabytes(page)], "MB", at_most=size_max)
    bench.show(f"{name}: writing it", [1000 * cost.seconds], "ms")
    paints = bench.alternate(PAINTS,
                             lambda what: float(measure([*driver, page, PAINTS[what]]).output))
    for what, times in paints.items():
        bench.show(f"{name}: {what}", times, "ms", at_most=paint_max)


def run(bench):
    driver = find_browser_driver()
    show_page(bench, driver, "compile", record_compile(), size_max=[1.5])
    show_page(bench, driver, "1M samples, 100k stacks", synthetic.recording(1_000_000, 100_000),
              paint_max=[2000])
    show_page(bench, driver, f"{PROCESSES:,} processes", record_processes())
    show_page(bench, driver, "busy server for 30 s", synthetic.busy_server(30))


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
