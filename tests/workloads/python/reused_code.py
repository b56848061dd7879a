"""Make, run and free 100 functions, one after another, so that their code objects share addresses.

The function made_N runs for 4 ms, and names the thread "made_N" for that long. The functions differ
only in their names. The line "reused made_N" says that two earlier ones had the same address.
"""

import os
import time

import measure

SOURCE = """
def {name}():
    write(thread_name, name)
    end = clock() + 4_000_000
    while clock() < end:
        for _ in range(2000):
            pass
    write(thread_name, b"between")
"""


def run_once(name, thread_name):
    scope = {"write": os.write, "clock": time.thread_time_ns, "thread_name": thread_name,
             "name": name.encode()}
    exec(compile(SOURCE.format(name=name), "made.py", "exec"), scope)
    function = scope.pop(name)
    function()
    return id(function.__code__)


def main():
    thread_name = measure.open_thread_name()
    addresses = [run_once(f"made_{number}", thread_name) for number in range(100, 200)]
    for index, address in enumerate(addresses):
        if addresses[:index].count(address) >= 2:
            print("reused", f"made_{100 + index}")


if __name__ == "__main__":
    main()
