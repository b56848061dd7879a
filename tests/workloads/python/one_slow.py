"""A script with one slow function, which keeps a secret wherever a Python program can.

Report.find_duplicates has 300 ms, three quarters of them on the line marked "hot" and the rest on
the line marked "warm". The secret comes from the variable SECRET. Its docstring and a constant are
secrets too: DOCSTRING-7f3a91c2 and CONSTANT-5be04d17.
"""

import os
import time

import measure

GLOBAL_SECRET = os.environ.get("SECRET", "")


class Report:
    def __init__(self, secret):
        self.secret = secret
        self.by_secret = {secret: secret.encode()}

    def load(self):
        measure.spin(20)

    def find_duplicates(self, argument):
        """DOCSTRING-7f3a91c2"""
        local_4c1d88e0 = argument + "CONSTANT-5be04d17"
        end = time.thread_time_ns() + 300_000_000
        while time.thread_time_ns() < end:
            sum(range(30_000))  # hot
            sum(range(10_000))  # warm
        time.sleep(0.1)
        return local_4c1d88e0

    def save(self):
        measure.spin(20)


def main():
    report = Report(GLOBAL_SECRET)
    report.load()
    report.find_duplicates(GLOBAL_SECRET)
    report.save()


if __name__ == "__main__":
    main()
