"""Measure flamerec beside its peers.

Each file in sections/ is a section: a docstring, a function run(bench) that gets a Bench, and a
function figures() for --release, which release.py describes.
"""

import argparse
import importlib
import os
import platform
import sys
import tempfile
from pathlib import Path

import release
from bench import Bench
from measure import Failure, Unavailable

HERE = Path(__file__).resolve().parent


def load_sections():
    names = sorted(path.stem for path in (HERE / "sections").glob("*.py"))
    return {name: importlib.import_module(f"sections.{name}") for name in names}


def summary_of(section):
    return section.__doc__.splitlines()[0]


def parse_arguments(sections):
    listing = "\n".join(f"  {name:10} {summary_of(section)}" for name, section in sections.items())
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description="Measures flamerec beside perf and samply. Run it as root on an idle machine.\n"
        "A figure is a median, with the minimum and the maximum in brackets.",
        epilog=f"sections:\n{listing}\n\n"
        "The exit status is 1 if a section could not be measured; a missed target is only printed.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="default: all")
    parser.add_argument("--rounds", type=int, default=5, metavar="N", help="default: 5")
    parser.add_argument(
        "--quick", action="store_true", help="only as many rounds as keep a section under a minute"
    )
    parser.add_argument(
        "--release", metavar="COMMIT",
        help="measure beside the build of COMMIT, in place of the peers; "
        f"the target is to be at most {release.WORSE_PERCENT_MAX}%% worse",
    )
    options = parser.parse_args()
    for name in options.sections:
        if name not in sections:
            parser.error(f"unknown section '{name}'; choose from {', '.join(sections)}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    return options


def main():
    sections = load_sections()
    options = parse_arguments(sections)
    sys.stdout.reconfigure(line_buffering=True)
    os.environ.pop("DEBUGINFOD_URLS", None)
    print(f"Linux {platform.release()}, {platform.machine()}, {os.cpu_count()} CPUs, "
          f"load {os.getloadavg()[0]:.1f}, uid {os.geteuid()}")

    earlier = options.release and release.build(options.release, HERE.parent.parent)

    failed = False
    with tempfile.TemporaryDirectory(prefix="flamerec-bench.") as scratch:
        os.chdir(scratch)
        bench = Bench(options.rounds, options.quick)
        for name in options.sections or sections:
            print(f"\n== {name}: {summary_of(sections[name])}")
            try:
                if earlier:
                    release.compare(bench, sections[name], earlier)
                else:
                    sections[name].run(bench)
            except Unavailable as reason:
                print(f"skipped: {reason}")
            except Failure as reason:
                print(f"FAILED: {reason}")
                failed = True
    print(f"\n{bench.met} targets met, {bench.missed} missed")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
