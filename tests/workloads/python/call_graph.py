"""Usage: call_graph.py [ROUNDS]. Reach one leaf by six known chains of calls, which take turns.

The leaf runs for 3 ms, and names the thread after the chain for just that long. So every sample
under one of these names has exactly these Python frames, after "<module>;main":

    methods     Shop.checkout;Shop.Basket.total;Shop.tax;leaf
    generators  consume;relay;produce;leaf
    coroutines  drive;serve;fetch;leaf
    decorator   logged.<locals>.wrapper;decorated;leaf
    callback    sort_by_key;key;leaf                       (sorted() calls key)
    recursion   descend, 500 times;leaf

It first spins for $WARM_UP_MS, if that is set.
"""

import functools
import os
import sys
import time

import measure

THREAD_NAME = measure.open_thread_name()


def leaf(scene):
    os.write(THREAD_NAME, scene)
    end = time.thread_time_ns() + 3_000_000
    while time.thread_time_ns() < end:
        for _ in range(2000):
            pass
    os.write(THREAD_NAME, b"between")


class Shop:
    class Basket:
        @property
        def total(self):
            return Shop.tax()

    def checkout(self):
        return self.Basket().total

    @staticmethod
    def tax():
        leaf(b"methods")


def produce():
    yield
    leaf(b"generators")
    yield


def relay():
    yield from produce()


def consume():
    for _ in relay():
        pass


class Suspension:
    def __await__(self):
        yield


async def fetch():
    await Suspension()
    leaf(b"coroutines")


async def serve():
    await fetch()


def drive():
    coroutine = serve()
    try:
        while True:
            coroutine.send(None)
    except StopIteration:
        pass


def logged(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return function(*arguments)

    return wrapper


@logged
def decorated():
    leaf(b"decorator")


def key(item):
    leaf(b"callback")
    return item


def sort_by_key():
    sorted([0], key=key)


def descend(levels):
    if levels > 1:
        descend(levels - 1)
    else:
        leaf(b"recursion")


def main():
    measure.await_recorder()
    measure.spin(int(os.environ.get("WARM_UP_MS", 0)))
    for _ in range(int(sys.argv[1]) if sys.argv[1:] else 30):
        Shop().checkout()
        consume()
        drive()
        decorated()
        sort_by_key()
        descend(500)


if __name__ == "__main__":
    main()
