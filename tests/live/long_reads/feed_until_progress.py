"""Run a reader on a terminal, feed it until it shows progress, and print all that it showed.

Usage: feed_until_progress.py LAST_LINE COMMAND...
"""

import os
import pty
import select
import subprocess
import sys

SAMPLES = b"app 10 1.000000: 1 cpu-clock:\n\t1000 main+0x1 (/bin/app)\n\n" * 1000


def read_screen(screen):
    try:
        return os.read(screen, 4096)
    except OSError:  # nothing has the terminal open any more
        return b""


screen, terminal = pty.openpty()
reader = subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=terminal, stderr=terminal)
os.close(terminal)
while not select.select([screen], [], [], 0.01)[0]:
    reader.stdin.write(SAMPLES)
reader.stdin.write(sys.argv[1].encode() + b"\n")
reader.stdin.close()
while shown := read_screen(screen):
    sys.stdout.buffer.write(shown)
sys.exit(reader.wait())
