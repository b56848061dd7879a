"""Run a reader on a terminal, feed it until it shows progress, and print all that it showed.

Usage: feed_until_progress.py LAST_LINE COMMAND...

A reader shows no progress over a pipe unless it is busy. If the machine gives it too little of a
CPU for that, this creates the file `starved`.
"""

import os
import pty
import select
import subprocess
import sys
import time

SAMPLES = b"app 10 1.000000: 1 cpu-clock:\n\t1000 main+0x1 (/bin/app)\n\n" * 1000
PATIENCE_S = 30


def read_screen(screen):
    try:
        return os.read(screen, 4096)
    except OSError:  # nothing has the terminal open any more
        return b""


screen, terminal = pty.openpty()
reader = subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=terminal, stderr=terminal)
os.close(terminal)
start = time.monotonic()
while not select.select([screen], [], [], 0)[0]:
    if time.monotonic() - start > PATIENCE_S:
        if time.clock_gettime((~reader.pid << 3) | 2) < PATIENCE_S / 8:  # its CPU time
            open("starved", "w").close()
        break
    reader.stdin.write(SAMPLES)
reader.stdin.write(sys.argv[1].encode() + b"\n")
reader.stdin.close()
while shown := read_screen(screen):
    sys.stdout.buffer.write(shown)
sys.exit(reader.wait())
