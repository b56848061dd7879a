"""Usage: in_turns.py SCRIPT DESCRIPTOR

Runs a script whose main loop is over range(), one pass for each line that comes from that socket.
It answers first with the number of passes, and then with the seconds that each took.
"""

import runpy
import socket
import sys
import time
from collections.abc import Iterator

channel = socket.socket(fileno=int(sys.argv[2])).makefile("rw")


def passes(count: int) -> Iterator[int]:
    print(count, file=channel, flush=True)
    for number in range(count):
        channel.readline()
        start = time.monotonic()
        yield number
        print(time.monotonic() - start, file=channel, flush=True)
    # Its recorder must not finish during the other copy's last pass.
    channel.readline()


runpy.run_path(sys.argv[1], init_globals={"range": passes})
