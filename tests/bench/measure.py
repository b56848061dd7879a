"""Run a command, and say what it cost apart from its children."""

import os
import shlex
import subprocess
import tempfile
import time
from dataclasses import dataclass


class Unavailable(Exception):
    """This machine lacks something that a measurement needs."""


class Failure(Exception):
    """A command that should have worked did not."""


@dataclass
class Cost:
    seconds: float
    own_cpu: float  # Seconds, over all the threads of the command's own process.
    children_cpu: float
    peak_megabytes: float  # Not counting its perf rings. None unless it was asked for.
    output: str
    errors: str


def process_cpu_seconds(pid):
    """Builds the id that clock_getcpuclockid would give. That clock works for a zombie too."""
    return time.clock_gettime((~pid << 3) | 2)


def memory_kilobytes(pid):
    """The process's resident memory: now, at its peak, and the part that is perf rings now."""
    now = rings = 0
    with open(f"/proc/{pid}/smaps") as maps:
        for line in maps:
            key, value, *_ = line.split() + [""]
            if not key.endswith(":"):
                is_ring = "[perf_event]" in line
            elif key == "Rss:":
                now += int(value)
                rings += int(value) * is_ring
    with open(f"/proc/{pid}/status") as status:
        peak = next((int(line.split()[1]) for line in status if line.startswith("VmHWM:")), 0)
    return now, peak, rings


def watch_memory(pid):
    """Poll until the process ends. Returns its peak in megabytes, not counting its rings."""
    highest = peak = rings = 0
    while not os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
        try:
            now, peak_now, rings_now = memory_kilobytes(pid)
        except (ProcessLookupError, PermissionError):  # It is exiting.
            continue
        highest = max(highest, now - rings_now)
        peak, rings = max(peak, peak_now), max(rings, rings_now)
        time.sleep(0.005)
    return max(highest, peak - rings) * 1024 / 1e6


def measure(command, memory=False, keep_output=True):
    """Returns the command's Cost. Watching memory slows it, so take no times from such a run."""
    command = [str(word) for word in command]
    with tempfile.TemporaryFile("w+", errors="replace") as output, \
            tempfile.TemporaryFile("w+", errors="replace") as errors:
        start = time.perf_counter()
        try:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=errors,
                                       stdout=output if keep_output else subprocess.DEVNULL)
        except FileNotFoundError:
            raise Unavailable(f"{command[0]} is not installed") from None
        peak = watch_memory(process.pid) if memory else None
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        seconds = time.perf_counter() - start
        own_cpu = process_cpu_seconds(process.pid)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)

        output.seek(0)
        errors.seek(0)
        cost = Cost(seconds, own_cpu, usage.ru_utime + usage.ru_stime - own_cpu, peak,
                    output.read(), errors.read())
    if process.returncode:
        raise Failure(f"{shlex.join(command)} exited with {process.returncode}:\n"
                      + cost.errors.strip())
    return cost


def time_and_memory(label, command):
    """The figures of a command that reads a file, for release.py."""
    return {
        f"{label}, ms": 1000 * measure(command, keep_output=False).seconds,
        f"{label}, MB": measure(command, keep_output=False, memory=True).peak_megabytes,
    }
