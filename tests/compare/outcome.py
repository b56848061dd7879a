"""Runs one shell command with one build of the programs, and compares two such outcomes."""

import base64
import json
import os
import re
import subprocess
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

TIME_LIMIT = "120"
TIMED_OUT = 124
PAGE_PART = re.compile(rb'<script type="application/octet-stream" id="data-([^"]+)">([^<]*)<')
PAGE_TITLE = re.compile(rb"<title>.*?</title>", re.DOTALL)
RECORDING_MAGIC = b"V*M\x18\x10\0\0\0flamerec"

# Between them, these show everything that a reader can learn from a recording.
READ_COPY = """
for view in summary threads sched counters events; do
    flamerec-report --view $view --format json --limit 0 --strict {copy}; echo $?
done
for weight in --on-cpu --off-cpu --wall --wakers; do
    flamerec-collapse $weight --tid --all --lines --no-demangle --addrs {copy}; echo $?
done
flamerec-report --format trace {copy}
"""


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


def page_numbers(page):
    """What the page's script is given to show, as lines of text."""
    lines = PAGE_TITLE.findall(page)[:1]
    for name, packed in sorted(PAGE_PART.findall(page)):
        # The page leaves out the padding of base64.
        data = zlib.decompress(base64.b64decode(packed + b"=="))
        if name == b"about":
            rows = json.dumps(json.loads(data), indent=0, sort_keys=True).encode().splitlines()
        else:
            rows = [data[at:at + 32].hex(" ").encode() for at in range(0, len(data), 32)]
        lines += [name + b": " + row for row in rows]
    return b"\n".join(lines)


def recording_contents(recording, readers):
    """What each build in `readers` makes of a recording."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(recording)
        file.flush()
        command = f"cp {file.name} copy.frec" + READ_COPY.format(copy="copy.frec")
        outcomes = [run(reader, command) for reader in readers]
    return b"".join(outcome.outputs["stdout"] + outcome.stderr for outcome in outcomes)


def comparable(output, readers):
    """The part of an output that must not change. For most formats that is every byte."""
    if PAGE_PART.search(output):
        return page_numbers(output)
    if output.startswith(RECORDING_MAGIC):
        return recording_contents(output, readers)
    return output


def excerpt(name, old, new):
    """The first lines that differ, each cut to the part around its first changed character."""
    old_lines, new_lines = (data.decode(errors="backslashreplace").splitlines(keepends=True)
                            for data in (old, new))
    first = len(os.path.commonprefix([old_lines, new_lines]))
    old_lines, new_lines = old_lines[first:first + 3], new_lines[first:first + 3]
    shared = os.path.commonprefix(["".join(old_lines[:1]), "".join(new_lines[:1])])
    column = max(0, len(shared) - 60)
    return [f"{name}, from line {first + 1}:"] + [
        f"  {side} {line[0 if index else column:][:160]!r}"
        for side, lines in (("old", old_lines), ("new", new_lines))
        for index, line in enumerate(lines)]


def differences(old, new, readers):
    """Lines that say how two outcomes differ; none if they agree."""
    found = []
    if old.status != new.status or new.status == TIMED_OUT:
        found.append(f"exit status: old {old.status}, new {new.status}")
    if old.stderr != new.stderr:
        found += excerpt("stderr", old.stderr, new.stderr)
    if old.outputs.keys() != new.outputs.keys():
        return found + [f"outputs: old {sorted(old.outputs)}, new {sorted(new.outputs)}"]
    for name in old.outputs:
        pair = old.outputs[name], new.outputs[name]
        if pair[0] != pair[1]:
            pair = [comparable(output, readers) for output in pair]
        if pair[0] != pair[1]:
            found += excerpt(name, *pair)
    return found
