"""Spends 200 ms in a method and 100 ms in a function, by its own CPU time."""
import os
import time


def spin(label, seconds):
    start = time.thread_time()
    while time.thread_time() - start < seconds:
        sum(range(10000))
    print(label, (time.thread_time() - start) * 1000)


class Grid:
    def heavy_work(self):
        spin("heavy", 0.2)


def light_work():
    spin("light", 0.1)


print("pid", os.getpid())
Grid().heavy_work()
light_work()
