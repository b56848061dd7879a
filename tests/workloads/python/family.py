"""Usage: family.py [SCENE...]. Run Python in threads and children, each with a name of its own.

Whatever is named "in_X" spends 100 ms under the function in_X.

    threads  in_thread_a and in_thread_b, side by side
    fork     in_fork, in a child of os.fork()
    pool     in_forked and in_spawned, in children that multiprocessing starts in those two ways
    execute  in_exec, in a child that executes the interpreter anew
"""

import os
import sys
import threading

import measure


def work(name):
    measure.name_thread(name)
    measure.spin(100)
    measure.name_thread("done")


def in_thread_a():
    work("in_thread_a")


def in_thread_b():
    work("in_thread_b")


def in_fork():
    work("in_fork")


def in_forked():
    work("in_forked")


def in_spawned():
    work("in_spawned")


def in_exec():
    work("in_exec")


def threads():
    both = [threading.Thread(target=target) for target in (in_thread_a, in_thread_b)]
    for thread in both:
        thread.start()
    for thread in both:
        thread.join()


def fork():
    pid = os.fork()
    if pid == 0:
        in_fork()
        os._exit(0)
    os.waitpid(pid, 0)


def pool():
    import multiprocessing  # It is slow to load, and a minimal Python lacks it.

    for method, target in ("fork", in_forked), ("spawn", in_spawned):
        process = multiprocessing.get_context(method).Process(target=target)
        process.start()
        process.join()


def execute():
    pid = os.fork()
    if pid == 0:
        os.chdir(os.path.dirname(os.path.abspath(__file__)))
        os.execv(sys.executable, [sys.executable, "-Bc", "import family; family.in_exec()"])
    os.waitpid(pid, 0)


if __name__ == "__main__":
    measure.play([threads, fork, pool, execute])
