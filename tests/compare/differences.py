"""Finds the places at which two outcomes of a command differ.

A place is "status", "stderr", or an output's name, which for structured data goes on to the part
that differs: "stdout .functions[].self". A key that only the new outcome has is at the place
"added". A text that differs only in how its shares are rounded is at "stdout rounding".
"""

import base64
import gzip
import json
import os
import re
import tempfile
import zlib

import outcome

TIMED_OUT = 124
PAGE_PART = re.compile(rb'<script type="application/octet-stream" id="data-([^"]+)">([^<]*)<')
PAGE_TITLE = re.compile(rb"<title>.*?</title>", re.DOTALL)
SVG_SCRIPT = re.compile(rb"<script><!\[CDATA\[.*?\]\]></script>", re.DOTALL)
SHARE = re.compile(rb"(\d+\.\d)%")
PATH_TRACK_PID = 1 << 30
NEW_STEP = re.compile(r" --(view (path|processes|stalls)|fds)\b")
GZIP_MAGIC = b"\x1f\x8b"
RECORDING_MAGIC = b"V*M\x18\x10\0\0\0flamerec"

# Between them, these show everything that a reader can learn from a recording.
READ_COPY = {
    **{view: f"flamerec-report --view {view} --format json --limit 0 --strict"
       for view in ("summary", "threads", "sched", "counters", "events")},
    **{weight: f"flamerec-collapse --{weight} --tid --all --lines --no-demangle --addrs"
       for weight in ("on-cpu", "off-cpu", "wall", "wakers")},
    "trace": "flamerec-report --format trace",
}


def read_columns(part):
    """A part's columns, each of which is a count and that many varints."""
    numbers = [sum((byte & 0x7f) << 7 * place for place, byte in enumerate(varint))
               for varint in re.findall(rb"[\x80-\xff]*[\0-\x7f]", part)]
    columns = []
    while numbers:
        columns.append(numbers[1:1 + numbers[0]])
        numbers = numbers[1 + numbers[0]:]
    return columns


def name_kinds(data, labels):
    """Kinds go by their colours and not by their numbers, so that a version may add some."""
    fills = [kind["fill"] for kind in data["about"]["kinds"]]
    data["about"]["kinds"] = dict(zip(fills, data["about"]["kinds"]))
    names, kinds, modules = read_columns(labels)[:3]
    data["labels"] = "".join(f"{name} {fills[kind]} {module}\n"
                             for name, kind, module in zip(names, kinds, modules)).encode()


def page_data(page):
    """What the page's script is given to show."""
    data = {"title": PAGE_TITLE.findall(page)[0]}
    # The page leaves out the padding of base64.
    parts = {name: zlib.decompress(base64.b64decode(packed + b"=="))
             for name, packed in PAGE_PART.findall(page)}
    for name, part in parts.items():
        # An empty column is one zero, so a later version may add some at the end.
        columns = part.rstrip(b"\0").hex("\n", -16).encode()
        data[name.decode()] = json.loads(part) if name == b"about" else columns
    name_kinds(data, parts[b"labels"])
    return {"page": data}


def svg_data(svg):
    """What is drawn, without the script or the words that were added to "new" and "gone"."""
    return SVG_SCRIPT.sub(b"", svg).replace(b" on this path)", b")")


def recording_data(recording, readers):
    """What each build in `readers` makes of a recording."""
    command = "".join(f"; {line} copy.frec >{name} 2>{name}.err; echo $? >>{name}.err"
                      for name, line in READ_COPY.items())
    with tempfile.NamedTemporaryFile() as file:
        file.write(recording)
        file.flush()
        outcomes = [outcome.run(reader, f"cp {file.name} copy.frec {command}; rm copy.frec")
                    for reader in readers]
    return {"copy": [{name: parse(output, readers) for name, output in read.outputs.items()}
                     for read in outcomes]}


def pprof_data(profile, readers):
    """Its bytes, and the stacks that the last build in `readers` finds in it."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(profile)
        file.flush()
        read = outcome.run(readers[-1], f"flamerec-collapse --tid --lines - <{file.name}")
    return {"pprof": {"bytes": gzip.decompress(profile), "stacks": read.outputs["stdout"]}}


def json_data(output):
    """What has been added to a list is set apart, so that it hides no other difference."""
    data = json.loads(output)
    pointers = [step for step in data.get("next", []) if NEW_STEP.search(step["command"])]
    if pointers:
        data["next"] = [step for step in data["next"] if step not in pointers]
        data["newSteps"] = pointers
    events = data.get("traceEvents", [])
    track = [event for event in events if event["pid"] == PATH_TRACK_PID]
    if track:
        data["traceEvents"] = [event for event in events if event["pid"] != PATH_TRACK_PID]
        data["pathTrack"] = track
    return data


def parse(output, readers):
    """An output as dictionaries and lists if it has a structure, and otherwise its bytes."""
    if PAGE_PART.search(output):
        return page_data(output)
    if SVG_SCRIPT.search(output):
        return svg_data(output)
    if output.startswith(RECORDING_MAGIC):
        return recording_data(output, readers)
    if output.startswith(GZIP_MAGIC):
        return pprof_data(output, readers)
    return json_data(output) if output.startswith(b"{") else output


def excerpt(old, new):
    """The first lines that differ, each cut to the part around its first changed character."""
    old_lines, new_lines = (data.decode(errors="backslashreplace").splitlines(keepends=True)
                            for data in (old, new))
    first = len(os.path.commonprefix([old_lines, new_lines]))
    old_lines, new_lines = old_lines[first:first + 3], new_lines[first:first + 3]
    shared = os.path.commonprefix(["".join(old_lines[:1]), "".join(new_lines[:1])])
    column = max(0, len(shared) - 60)
    return f"from line {first + 1}" + "".join(
        f"\n      {side} {line[0 if index else column:][:160]!r}"
        for side, lines in (("old", old_lines), ("new", new_lines))
        for index, line in enumerate(lines))


def differs_in_rounding(old, new):
    """Whether two texts are the same, but for some shares that are a tenth apart.

    The padding may differ too, since "100.0%" needs a wider column than "99.9%".
    """
    old_parts, new_parts = (SHARE.split(re.sub(rb" +", b" ", text)) for text in (old, new))
    tenths = [abs(int(before.replace(b".", b"")) - int(after.replace(b".", b"")))
              for before, after in zip(old_parts[1::2], new_parts[1::2])]
    return old_parts[::2] == new_parts[::2] and max(tenths, default=0) == 1


def compare_data(place, old, new):
    """Yields each place that differs, with a description."""
    if isinstance(old, dict) and isinstance(new, dict):
        yield from (("added", f"{place}.{key}") for key in new.keys() - old.keys())
        for key, value in old.items():
            yield from compare_data(f"{place}.{key}", value, new.get(key, KeyError))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for pair in zip(old, new):
            yield from compare_data(f"{place}[]", *pair)
    elif new is KeyError:
        yield "removed", place
    elif isinstance(old, bytes) and isinstance(new, bytes) and old != new:
        yield f"{place}rounding" if differs_in_rounding(old, new) else place, excerpt(old, new)
    elif old != new or type(old) is not type(new):
        yield place, f"old {old!r:.160}, new {new!r:.160}"


def find(old, new, readers):
    """For each place that differs, a description of the first difference there."""
    found = [*compare_data("status", old.status, new.status),
             *compare_data("stderr", old.stderr, new.stderr),
             *compare_data("files", sorted(old.outputs), sorted(new.outputs))]
    if new.status == TIMED_OUT:
        found.append(("time", "it did not end"))
    for name, output in old.outputs.items():
        if output != new.outputs.get(name, output):
            pair = [parse(side.outputs[name], readers) for side in (old, new)]
            found += compare_data(f"{name} ", *pair)
    return dict(reversed(found))
