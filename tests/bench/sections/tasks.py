"""the slowdown of a program that creates many processes or threads, also with 64 CPUs"""

import programs
from bench import ratios
from measure import Failure
from recorders import FLAMEREC, PERF, UNRECORDED, Flamerec, Floor, Recorder

ROUNDS_FACTOR = 2

# The loop times itself, so that a recorder's start and end do not count.
FORKS = ["bash", "-c", "TIMEFORMAT=%R; { time sh -c "
         "'i=0; while [ $i -lt 1500 ]; do /bin/true; i=$((i+1)); done'; } 2>&1"]
COUNT_EVENTS = ["sh", "-c", "ls -l /proc/$PPID/fd | grep -c perf_event"]
WAKERS = Flamerec("flamerec --wakers", "--wakers")
THREE_EVENTS = Floor("discarding reader, three events", "subsample")


def build(name, *flags):
    return programs.build(programs.ROOT / "tests/workloads" / name, *flags)


def new_threads(count):
    return [build("new_threads.c"), count]


class With64Cpus(Recorder):
    """Another recorder, made to open the events of a large machine."""

    def __init__(self, recorder):
        super().__init__(recorder.name)
        self.recorder = recorder
        self.files = recorder.files

    def command(self, workload):
        command = self.recorder.command(workload)
        # The library must not be spent on the program that only starts the recorder.
        if command[0] == "flamerec":
            command[:2] = ["flamerec-record"]
        return ["env", "MANY_CPUS=64", f"LD_PRELOAD={build('many_cpus.c', '-shared', '-fPIC')}",
                *command]


ONE_EVENT = With64Cpus(Floor("one event on each CPU, as perf has", "clock"))
LARGE_FLAMEREC = With64Cpus(FLAMEREC)


def own_time(recorder, workload):
    return float(recorder.record(workload).output)


def compare(bench, title, unit, workload, base, recorders, target):
    times = bench.alternate([base, *recorders], lambda recorder: own_time(recorder, workload),
                            rounds=ROUNDS_FACTOR * bench.rounds)
    bench.show(f"{title}: {base}", times[base], unit)
    for recorder in recorders:
        bench.show(f"  slowdown: {recorder}", ratios(times[recorder], times[base]), "x",
                   at_most=[target] * (recorder is recorders[0]))


def run(bench):
    recorders = bench.with_peers(PERF, THREE_EVENTS, WAKERS)
    compare(bench, "forks", "s", FORKS, UNRECORDED, recorders, 1.2)
    compare(bench, "churn, a thread", "us", new_threads(5000), UNRECORDED, recorders, 2.5)
    for recorder in ONE_EVENT, LARGE_FLAMEREC:
        if int(recorder.record(COUNT_EVENTS).output) < 64:
            raise Failure(f"{recorder} did not open events for 64 CPUs")
    compare(bench, "64 CPUs", "us", new_threads(2000), ONE_EVENT,
            [LARGE_FLAMEREC, With64Cpus(THREE_EVENTS)], 2.5)


def figures():
    return lambda: {
        "forks while recorded, s": own_time(FLAMEREC, FORKS),
        "a new thread while recorded, us": own_time(FLAMEREC, new_threads(5000)),
        "the same with 64 CPUs, us": own_time(LARGE_FLAMEREC, new_threads(500)),
    }
