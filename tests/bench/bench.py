"""What a section is given: rounds of alternating runs, and a way to print figures and targets."""

import functools
import statistics
import time

import recorders
from measure import Failure, Unavailable, measure

QUICK_SECONDS = 20


def ratios(numerators, denominators):
    """Divide round by round, so that a slow spell of the machine cancels out."""
    return [a / b for a, b in zip(numerators, denominators)]


def number(value):
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"


@functools.cache
def works(recorder):
    try:
        measure(recorder.command(["true"]))
        return True
    except (Failure, Unavailable) as reason:
        lines = str(reason).splitlines()
        print(f"  {recorder.name} is left out: {' '.join(lines[1:4] or lines)}")
        return False


class Bench:
    def __init__(self, rounds, quick):
        self.rounds = rounds
        self.quick = quick
        self.met = self.missed = 0

    def with_peers(self, *peers):
        """Returns flamerec, then those of the peers that are installed and start."""
        return [recorders.FLAMEREC, *filter(works, peers)]

    def require(self, peer):
        if not works(peer):
            raise Unavailable(f"needs {peer.name}")

    def alternate(self, contenders, run, rounds=None, quick_seconds=QUICK_SECONDS):
        """Call run(contender) for each in turn, in reverse order every other round.

        Returns each contender's list of results. With --quick, a round after the first starts only
        if it is expected to end within quick_seconds.
        """
        results = {contender: [] for contender in contenders}
        start = time.monotonic()
        for done in range(rounds or self.rounds):
            spent = time.monotonic() - start
            if self.quick and done and spent + spent / done > quick_seconds:
                break
            for contender in list(results)[::-1 if done % 2 else 1]:
                results[contender].append(run(contender))
        return results

    def show(self, label, values, unit, at_most=(), at_least=()):
        """Print the median and the range, and whether the median meets each target."""
        median = statistics.median(values)
        extremes = f"[{number(min(values))}, {number(max(values))}] " if len(values) > 1 else ""
        targets = [(f"<= {limit:.3g}", median <= limit) for limit in at_most]
        targets += [(f">= {limit:.3g}", median >= limit) for limit in at_least]
        verdicts = ", ".join(f"{text} {'met' if met else 'MISSED'}" for text, met in targets)
        self.met += sum(met for _, met in targets)
        self.missed += sum(not met for _, met in targets)
        figure = f"{number(median):>8} {unit:2} {extremes}n={len(values)}"
        print(f"  {label:44}{figure:38}{verdicts}".rstrip())

    def show_speed(self, costs, ours, at_least=()):
        """Print each contender's time, and how many times faster than each of the others ours is.

        The targets are against the first of the others.
        """
        seconds = {name: [cost.seconds for cost in runs] for name, runs in costs.items()}
        for name, values in seconds.items():
            self.show(str(name), [1000 * value for value in values], "ms")
        for name in [name for name in seconds if name != ours]:
            self.show(f"time of {name} / ours", ratios(seconds[name], seconds[ours]), "x",
                      at_least=at_least)
            at_least = ()
