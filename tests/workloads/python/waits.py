"""Usage: waits.py [SCENE...]. Wait in each way, and report each waiting function's time off a CPU.

FUNCTION_queued is the part of that time for which it only lacked a CPU.

    sleep    take_nap sleeps
    lock     take_lock waits for a lock that another thread releases in release_later
    socket   read_socket waits for a byte
    child    reap_child waits for a process
    gil      want_gil shares the GIL with another thread, "holder", which runs in hold_gil for
             450 ms
    handler  an asyncio handler makes a blocking call in block_loop; await_timer blocks nothing
"""

import functools
import os
import socket as sockets
import threading
import time

import measure

SECONDS = 0.4


def timed(function, *arguments):
    """A function may return a better measure of its own waiting."""
    queued = measure.queued_ns()
    start = measure.off_cpu_ns()
    waited = function(*arguments) or measure.off_cpu_ns() - start
    measure.report(function.__name__, waited)
    measure.report(f"{function.__name__}_queued", measure.queued_ns() - queued)


def start_thread(name, function, *arguments):
    def run():
        measure.name_thread(name)
        function(*arguments)

    thread = threading.Thread(target=run)
    thread.start()
    return thread


def take_nap():
    time.sleep(SECONDS)


def sleep():
    timed(take_nap)


def release_later(held):
    time.sleep(SECONDS)
    held.release()


def take_lock(held):
    held.acquire()


def lock():
    held = threading.Lock()
    held.acquire()
    thread = start_thread("releaser", release_later, held)
    timed(take_lock, held)
    thread.join()


def send_later(end):
    time.sleep(SECONDS)
    end.send(b"x")


def read_socket(end):
    end.recv(1)


def socket():
    ours, theirs = sockets.socketpair()
    thread = start_thread("sender", send_later, theirs)
    timed(read_socket, ours)
    thread.join()


def reap_child(pid):
    os.waitpid(pid, 0)


def child():
    timed(reap_child, os.posix_spawnp("sleep", ["sleep", str(SECONDS)], os.environ))


def hold_gil(finished):
    measure.spin(450)
    finished.append(True)


def want_gil(finished, get_usage):
    """Return the time off a CPU, in only those laps that had a context switch.

    This thread also runs, and its CPU clock leaves out what interrupts or a hypervisor take then.
    """
    waited, before, start = 0, get_usage()[-2:], time.monotonic_ns() - time.thread_time_ns()
    while True:
        is_last = bool(finished)
        switches, end = get_usage()[-2:], time.monotonic_ns() - time.thread_time_ns()
        if get_usage()[-2:] != before:
            waited += end - start
        if is_last:
            return waited
        before, start = switches, end


def gil():
    import resource  # A minimal Python lacks it.

    finished = []
    thread = start_thread("holder", hold_gil, finished)
    timed(want_gil, finished, functools.partial(resource.getrusage, resource.RUSAGE_THREAD))
    thread.join()


def block_loop():
    time.sleep(SECONDS)


def handler():
    import asyncio  # It is slow to load, and a minimal Python lacks it.

    async def await_timer():
        await asyncio.sleep(SECONDS / 2)

    async def handle_request():
        await await_timer()
        timed(block_loop)

    asyncio.run(handle_request())


if __name__ == "__main__":
    measure.play([sleep, lock, socket, child, gil, handler])
