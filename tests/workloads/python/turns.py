"""Usage: turns.py [SCENE...]. Functions that take turns far faster than a profiler can follow.

Each function reports the CPU time that it had. The order is random, so that it cannot fall into
step with the samples.

    shares      often, seldom and rare run for 50 us, and lengthy for 5 ms
    pairs       only_crc and only_adler spend 50 us in zlib's crc32 and adler32
    callers     the same by via_crc and via_adler, which call zlib through one function, apply
    long_calls  long_crc and long_adler spend 5 ms or more in each call
"""

import random
import time
import zlib

import measure

SHORT_NS = 50_000
LONG_NS = 5_000_000


def often(count):
    for _ in range(count):
        pass


def seldom(count):
    for _ in range(count):
        pass


def rare(count):
    for _ in range(count):
        pass


def lengthy(count):
    for _ in range(count):
        pass


def only_crc(data):
    zlib.crc32(data)


def only_adler(data):
    zlib.adler32(data)


def apply(checksum, data):
    checksum(data)


def via_crc(data):
    apply(zlib.crc32, data)


def via_adler(data):
    apply(zlib.adler32, data)


def long_crc(data):
    zlib.crc32(data)


def long_adler(data):
    zlib.adler32(data)


def calibrate(function, make_argument, nanoseconds):
    """Return the argument that makes the function take that long when it is at its fastest."""
    size = 100_000
    argument, times = make_argument(size), []
    for _ in range(5):
        start = time.thread_time_ns()
        function(argument)
        times.append(time.thread_time_ns() - start)
    return make_argument(size * nanoseconds // max(min(times), 1000))


def take_turns(calls, milliseconds):
    """Make the calls, each a function and its argument, over and over."""
    spent = {function: 0 for function, _ in calls}
    order = random.sample(calls * 10, 10 * len(calls))
    start = time.thread_time_ns()
    end = start + milliseconds * 1_000_000
    while start < end:
        for function, argument in order:
            function(argument)
            now = time.thread_time_ns()
            spent[function] += now - start
            start = now
    for function, nanoseconds in spent.items():
        measure.report(function.__name__, nanoseconds)


def shares():
    short = calibrate(often, int, SHORT_NS)
    take_turns([(often, short)] * 160 + [(seldom, short)] * 100 + [(rare, short)] * 40
               + [(lengthy, short * 100)], 1400)


def checksum_turns(by_crc, by_adler, nanoseconds, milliseconds):
    take_turns([(by_crc, calibrate(by_crc, bytes, nanoseconds)),
                (by_adler, calibrate(by_adler, bytes, nanoseconds))], milliseconds)


def pairs():
    checksum_turns(only_crc, only_adler, SHORT_NS, 500)


def callers():
    checksum_turns(via_crc, via_adler, SHORT_NS, 500)


def long_calls():
    checksum_turns(long_crc, long_adler, LONG_NS, 300)


if __name__ == "__main__":
    measure.play([shares, pairs, callers, long_calls])
