"""Runs one shell command with one build of the programs."""

import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

TIME_LIMIT = "120"


@dataclass
class Outcome:
    status: int
    stderr: bytes
    outputs: dict  # the bytes of stdout, and of each file that the command left, by name

    def has_result(self):
        """Status 3 is a regression under --fail-above, which comes with its evidence."""
        return self.status in (0, 3) and any(self.outputs.values())


def run(programs, command):
    """Runs `command` in an empty folder, with the folder `programs` first on its PATH."""
    environment = {"PATH": f"{programs}:/usr/bin:/bin", "LC_ALL": "C.UTF-8", "HOME": "/nonexistent"}
    environment.update((name, value) for name, value in os.environ.items() if "SAN_OPT" in name)
    with tempfile.TemporaryDirectory(prefix="flamerec-compare-") as folder:
        done = subprocess.run(["timeout", TIME_LIMIT, "sh", "-c", command], cwd=folder, check=False,
                              env=environment, stdin=subprocess.DEVNULL, capture_output=True)
        files = {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}
    return Outcome(done.returncode, done.stderr, {"stdout": done.stdout, **files})
