"""flamerec and its peers behind one interface: how to record, and what the recording holds.

All sample at 999 Hz, into fixed names in the scratch directory. stacks() gives (frames, samples)
pairs, with the frames' names outermost first.
"""

import gzip
import json
import os

import programs
from measure import measure


def folded(*arguments):
    """Run flamerec collapse. The frames of each pair start with the thread's name."""
    for line in measure(["flamerec", "collapse", *arguments]).output.splitlines():
        stack, weight = line.rsplit(" ", 1)
        yield stack.split(";"), int(weight)


class Recorder:
    files = ()

    def __init__(self, name, *flags):
        self.name = name
        self.flags = flags

    def __str__(self):
        return self.name

    def record(self, workload, **options):
        for path in filter(os.path.exists, self.files):
            os.remove(path)
        return measure(self.command(workload), **options)

    def size(self):
        return sum(map(os.path.getsize, self.files))


class Flamerec(Recorder):
    files = ("flamerec.frec",)

    def command(self, workload):
        return ["flamerec", "record", *self.flags, "--", *workload]

    def stacks(self):
        return [(frames[1:], samples) for frames, samples in folded("--no-inline")]


class Perf(Recorder):
    files = ("perf.data",)
    # Keeps perf's copies of the recorded programs out of the home directory.
    PROGRAM = ("perf", "--buildid-dir", "perf-cache")

    def command(self, workload):
        return [*self.PROGRAM, "record", "-e", "cpu-clock/freq=999/", "--call-graph", "dwarf",
                *self.flags, "--", *workload]

    def stacks(self):
        text = measure([*self.PROGRAM, "script", "--no-inline", "-F", "tid,ip,sym"]).output
        for sample in filter(str.strip, text.split("\n\n")):
            lines = sample.strip().splitlines()[1:]
            yield [line.split(None, 1)[-1] for line in reversed(lines)], 1


class Samply(Recorder):
    files = ("samply.json.gz", "samply.json.syms.json")

    def command(self, workload):
        return ["samply", "record", "--rate", "999", "--save-only", "--unstable-presymbolicate",
                "-o", self.files[0], "--", *workload]

    def names(self):
        """Maps (library, address) to a function's name."""
        with open(self.files[1]) as file:
            symbols = json.load(file)
        return {
            (library["debug_name"], address):
                symbols["string_table"][library["symbol_table"][index]["symbol"]]
            for library in symbols["data"] for address, index in library["known_addresses"]
        }

    @staticmethod
    def frame_keys(profile, thread):
        frames = thread["frameTable"]
        for function, address in zip(frames["func"], frames["address"]):
            resource = thread["funcTable"]["resource"][function]
            library = thread["resourceTable"]["lib"][resource] if resource >= 0 else None
            yield None if library is None else profile["libs"][library]["debugName"], address

    def stacks(self):
        names = self.names()
        with gzip.open(self.files[0]) as file:
            profile = json.load(file)
        for thread in profile["threads"]:
            frames = [names.get(key, "[unknown]") for key in self.frame_keys(profile, thread)]
            table = thread["stackTable"]
            for stack in thread["samples"]["stack"]:
                path = []
                while stack is not None:
                    path.append(frames[table["frame"][stack]])
                    stack = table["prefix"][stack]
                yield path[::-1], 1


class Floor(Recorder):
    """A reader that opens the same events as flamerec and discards them.

    What it costs is the kernel's share, which no recorder can avoid.
    """

    def command(self, workload):
        return [programs.build(programs.HERE / "floor.c"), *self.flags, *workload]


class Unrecorded(Recorder):
    def command(self, workload):
        return workload


FLAMEREC = Flamerec("flamerec")
PERF = Perf("perf -z", "-z")
PLAIN_PERF = Perf("perf")
SAMPLY = Samply("samply")
FLOOR = Floor("discarding reader", "stacks")
UNRECORDED = Unrecorded("unrecorded")
