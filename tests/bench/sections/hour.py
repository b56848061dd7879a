"""Each view and format on a made-up hour of 16 CPUs and 50,000 switches a second

Each runs once on the hour and once on a tenth of it. With --quick, the "hour" is a minute, in which
the distinct stacks are still growing, so the ratios have no target.
"""

import os
from concurrent.futures import ThreadPoolExecutor

import synthetic
from measure import measure

# Text and JSON differ only in how a finished view is printed, so the views take turns at them.
# The trace writes every event. `events` shares its code for that, but would print over 100 GB.
REPORTS = {
    "top": ["--view", "top"],
    "callers, JSON": ["--view", "callers", "--format", "json"],
    "threads": ["--view", "threads"],
    "sched, JSON": ["--view", "sched", "--format", "json"],
    "counters": ["--view", "counters"],
    "path": ["--view", "path"],
    "processes, JSON": ["--view", "processes", "--format", "json"],
    "stalls": ["--view", "stalls"],
    "events, first 200,000": ["--view", "events", "--limit", 200_000],
    "diff, with itself": ["--diff", "FILE"],
    "SVG": ["--format", "svg", "--wall"],
    "page": ["--format", "html"],
    "pprof": ["--format", "pprof"],
    "trace": ["--format", "trace"],
    "Prometheus": ["--format", "prometheus"],
    "Prometheus, --follow": ["--follow", "-o", "FILE.prom"],
    "copy, --redact": ["--format", "frec", "--redact"],
}


def report(flags, file):
    """Gives the seconds that it took, and its peak memory in megabytes."""
    words = [str(word).replace("FILE", str(file)) for word in flags]
    cost = measure(["time", "-f", "%M", "flamerec", "report", *words, file], keep_output=False)
    return cost.seconds, int(cost.errors.split()[-1]) * 1024 / 1e6


def run(bench):
    seconds = 60 if bench.quick else 3600
    tenth, whole = (synthetic.busy_server(length) for length in (seconds // 10, seconds))

    def show_memory(name, short, long):
        bench.show(f"{name}: memory", [long[1]], "MB", at_most=[1000])
        bench.show(f"  against a tenth of the length, {short[1]:.0f} MB", [long[1] / short[1]], "x",
                   at_most=[] if bench.quick else [1.5])

    summary = report([], whole)
    bench.show(f"summary of {seconds} s: times real time", [seconds / summary[0]], "x",
               at_least=[60])
    show_memory("summary", report([], tenth), summary)
    # Only memory is measured from here on, so the reports may run side by side.
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        runs = {name: [pool.submit(report, flags, file) for file in (tenth, whole)]
                for name, flags in REPORTS.items()}
        for name, (short, long) in runs.items():
            show_memory(name, short.result(), long.result())
    whole.unlink()
