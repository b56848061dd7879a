"""How the Python workloads time themselves, and say what they are doing.

A workload prints "NAME VALUE" lines, in microseconds. It also names its thread after the scene that
it is in. The kernel records that name, so a test knows what a sample's frames must be without
trusting any of them.
"""

import os
import sys
import time


def open_thread_name():
    """Return a descriptor. Bytes that are written to it become the calling thread's name."""
    return os.open("/proc/thread-self/comm", os.O_WRONLY)


def name_thread(name):
    descriptor = open_thread_name()
    os.write(descriptor, name.encode())
    os.close(descriptor)


def report(name, nanoseconds):
    os.write(1, f"{name} {nanoseconds // 1000}\n".encode())


def spin(milliseconds):
    """Use that much of this thread's CPU time, nearly all of it in the evaluator."""
    end = time.thread_time_ns() + milliseconds * 1_000_000
    while time.thread_time_ns() < end:
        for _ in range(2000):
            pass


def off_cpu_ns():
    """Return a clock that advances only while this thread has no CPU."""
    return time.monotonic_ns() - time.thread_time_ns()


def queued_ns():
    """Return how long this thread has waited for a CPU since it began; 0 if that is unknown."""
    try:
        with open("/proc/thread-self/schedstat") as file:
            return int(file.read().split()[1])
    except FileNotFoundError:
        return 0


def await_recorder():
    """With the argument "gated", wait for a line of input, so that a recorder can attach first."""
    if "gated" in sys.argv:
        sys.argv.remove("gated")
        name_thread("gated")
        sys.stdin.readline()


def play(scenes):
    """Run the functions that the arguments name, or else all, each under its own thread name."""
    await_recorder()
    by_name = {scene.__name__: scene for scene in scenes}
    for name in sys.argv[1:] or by_name:
        name_thread(name)
        by_name[name]()
    name_thread("done")
