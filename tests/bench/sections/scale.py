"""10 million samples against 1 million, over the same 100,000 stacks"""

import synthetic
from bench import ratios
from measure import measure, time_and_memory

STACKS = 100_000
FEW, MANY = 1_000_000, 10_000_000


def run(bench):
    files = {samples: synthetic.recording(samples, STACKS) for samples in (FEW, MANY)}

    def fold(samples, **watch):
        return measure(["flamerec", "collapse", files[samples]], keep_output=False, **watch)

    seconds = bench.alternate(files, lambda samples: fold(samples).seconds)
    megabytes = {samples: fold(samples, memory=True).peak_megabytes for samples in files}
    for samples in files:
        bench.show(f"{samples:,} samples", [1000 * value for value in seconds[samples]], "ms")
        bench.show(f"memory for {samples:,} samples", [megabytes[samples]], "MB")
    bench.show("time of 10M / 1M", ratios(seconds[MANY], seconds[FEW]), "x", at_most=[11])
    bench.show("memory of 10M / 1M", [megabytes[MANY] / megabytes[FEW]], "x", at_most=[1.5])


def figures():
    few, many = (["flamerec", "collapse", synthetic.recording(samples, STACKS)]
                 for samples in (FEW, MANY))
    return lambda: {**time_and_memory("1M samples", few), **time_and_memory("10M samples", many)}
