"""The files that the commands read: the frozen recordings, and those that record.bash makes."""

import fcntl
import functools
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import outcome

ROOT = Path(os.environ["ROOT"])
FROZEN = ROOT / "tests/data/format-1"

# The inputs that are tried with every flag, each with a similar one to compare it with.
VARIED = {
    "x86_64-wakers.frec": "aarch64-wakers.frec",
    "aarch64-group.frec": "x86_64-packed.frec",
    "aarch64-rotated.frec": "x86_64-rotated.frec",
    "old-wakers.frec": "new-wakers.frec",
    "new-group.frec": "old-group.frec",
    "new-jit-dump.frec": "old-jit-map.frec",
    "perf-sched.data": "perf-fp.data",
    "perf-sched.txt": "perf-fp.txt",
    "wall.folded": "cpu.folded",
}


@dataclass
class Input:
    path: Path
    reader: Path  # the build that is asked what the file holds

    @property
    def base(self):
        return self.path.name in VARIED and self.path.with_name(VARIED[self.path.name])

    @property
    def damaged(self):
        return self.path.name.startswith(("cut-", "damaged-"))

    @functools.cached_property
    def contents(self):
        """Values that the filters will find in this file."""
        def ask(command):
            return outcome.run(self.reader, f"{command} '{self.path}'").outputs["stdout"].decode()

        lines = ask("flamerec-collapse --tid").splitlines()
        frames = max(lines, key=lambda line: float(line.split()[-1])).rsplit(" ", 1)[0].split(";")
        thread = re.fullmatch(r"(.*)-(\d+)/(\d+)", frames[0])
        comm, pid, tid = thread.groups() if thread else (frames[0], 1, 1)
        events = json.loads(ask("flamerec-report --view events --format json --limit 1") or "{}")
        names = [event["name"] for event in events.get("sources", []) if event["use"] == "sampled"]
        return {"PID": pid, "TID": tid, "COMM": comm, "FUNC": frames[-1],
                "EVENT": names[-1] if names else "cpu-clock"}

    def word(self, word):
        """The value of one of the words that cases.py leaves to be filled in."""
        return {"IN": self.path, "BASE": self.base}.get(word) or self.contents[word]


def frozen(builds):
    paths = sorted(FROZEN.glob("*.frec"), key=lambda path: ("wakers" not in path.name, path))
    return [Input(path, builds[0]) for path in paths]


def fresh(folder, builds):
    """The inputs in `folder`, which are made first unless an earlier run has finished them."""
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w", encoding="utf-8") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "left-out").exists():
            maker = Path(__file__).with_name("record.bash")
            if subprocess.run(["bash", maker, *builds], cwd=folder, check=False).returncode:
                sys.exit("compare: the fresh inputs could not be made")
    print((folder / "left-out").read_text(), end="")
    return [Input(path, builds[0]) for path in sorted((folder / "files").iterdir())]
