"""Checks that today's report and collapse give the results that an earlier commit gives.

Each command runs with both builds. They must agree in exit status, in stderr, and in every byte
of stdout and of the files written. JSON and a page are compared by their data, and a copy of a
recording by what both builds read in it.

Without COMMIT, the comparison is with the latest release, on the frozen recordings alone, and it
allows the differences that tests/compare/corrections.py lists.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cases
import differences
import inputs
import outcome
from corrections import CORRECTIONS

ROOT = Path(os.environ["ROOT"])


def parse_arguments():
    parser = argparse.ArgumentParser(prog="scripts/compare", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter,
                                     epilog="Run make first: this builds only COMMIT.")
    parser.add_argument("commit", nargs="?", help="default: the latest release")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--quick", action="store_true", help="use only the frozen recordings")
    source.add_argument("--inputs", type=Path, metavar="DIR",
                        help="keep the fresh inputs in DIR, or use those that it already has")
    parser.add_argument("--only", type=re.compile, metavar="REGEX", action="append", default=[],
                        help="run only the commands that match; if repeated, that match them all")
    parser.add_argument("--list", action="store_true", help="print the commands, and run none")
    return parser.parse_args()


def build_earlier(commit):
    done = subprocess.run([ROOT / "scripts/build-release", *filter(None, [commit])],
                          stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        print(done.stdout, end="")
        sys.exit(done.returncode)
    return Path(done.stdout.strip())


def is_corrected(line, place, corrections):
    return any(re.search(commands, line) and re.fullmatch(places, place)
               for commands, places, _ in corrections)


def compare(commands, builds, corrections):
    """Prints each command that differs. Returns their number, and the commands with a result."""
    def run_both(command):
        old, new = (outcome.run(build, command.line) for build in builds)
        found = [f"{place}: {how}" for place, how in differences.find(old, new, builds).items()
                 if not is_corrected(command.line, place, corrections)]
        return found, old.has_result()

    differing, with_result = 0, set()
    pool = ThreadPoolExecutor(int(os.environ["JOBS"]))
    try:
        for command, (found, has_result) in zip(commands, pool.map(run_both, commands)):
            if found:
                differing += 1
                print("\n    ".join([f"DIFFERS {command.line}", *found]), flush=True)
            if has_result:
                with_result.add(command)
    finally:
        pool.shutdown(cancel_futures=True)
    return differing, with_result


def find_empty(commands, chosen, with_result):
    """The cases and the inputs that should give a result, but gave none in any of their commands.

    Two builds that both refuse a misspelt flag agree, and prove nothing. A case or an input is
    not judged if --only left out some of its commands.
    """
    groups = {}
    for command in commands:
        for subject in command.subjects:
            groups.setdefault(subject, set()).add(command)
    return [subject for subject, group in groups.items()
            if group <= chosen and not group & with_result]


def main(scratch):
    arguments = parse_arguments()
    builds = build_earlier(arguments.commit), (ROOT / os.environ["BUILD"] / "bin").resolve()
    if not (builds[1] / "flamerec-report").exists():
        sys.exit(f"compare: {builds[1]} has no programs: run make")
    files = inputs.frozen(builds)
    if arguments.commit and not arguments.quick:
        files += inputs.fresh((arguments.inputs or scratch / "inputs").resolve(), builds)
    commands = cases.commands(files)
    chosen = [command for command in commands
              if all(pattern.search(command.line) for pattern in arguments.only)]
    if arguments.list:
        print("\n".join(command.line for command in chosen))
        return 0
    differing, with_result = compare(chosen, builds, [] if arguments.commit else CORRECTIONS)
    empty = find_empty(commands, set(chosen), with_result)
    for subject in empty:
        print("NO RESULT", subject)
    print(f"{len(chosen)} commands compared, {len(with_result)} with a result: "
          f"{differing} differ, {len(empty)} cases or inputs gave no result")
    return 1 if differing or empty or not chosen else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="flamerec-inputs-") as temporary:
        # An ordinary user makes some of the recordings.
        os.chmod(temporary, 0o755)
        sys.exit(main(Path(temporary)))
