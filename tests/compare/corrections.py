"""The results that have been corrected since the latest release, on the frozen recordings.

Each row has a pattern that is searched for in the command, a pattern for the whole of the place
that may differ (see differences.py), and the reason. Keep both as narrow as the change.
"""

# The text of the summary: `report` with no other view or format.
SUMMARY = (r"^(cat \S+ \| |cp .* && )?flamerec[- ]report(?!.*( --view (?!summary)| --function"
           r"| --format (?!text)| --diff| -o \S+(?<!\.txt)( |$)))")
# These inputs have functions that share a name, or waits on a condition variable.
NAMESAKES = CONDITIONS = r"group\.frec|x86_64-(packed|wakers)\.frec"
# The periods of their samples differ.
PERIODS = r"text-script\.frec"
# Their default event is not time.
NOT_TIME = r"lossy\.frec|folded"
# Some of their shares are within 0.005 of halfway between two tenths.
NEAR_HALFWAY = r"x86_64-wakers\.frec|aarch64-rotated\.frec"

OUTPUT = r"(stdout|out\.\w+) "
WARNINGS = rf"stderr|{OUTPUT}(\.warnings|\.page\.about\.views\[\]\.warnings|\.pprof\.bytes)(\[\])?"

CORRECTIONS = [
    ("", "added", "JSON may gain keys"),
    (r" (--help|-h)$", OUTPUT, "there are new flags and inputs"),
    (r" (\.|/bin/sh)$", "stderr", "there are new inputs"),
    (r" --view tpo$", "stderr", "there are new views"),
    (r" --view top --function main$", "stderr", "a new view takes --function"),

    (SUMMARY, OUTPUT, "the summary ranks the user's own functions, and sets idle threads aside"),
    (r"--view sched(?!.* --format json)", OUTPUT, "pools are one row, and places come first"),
    ("", rf"{OUTPUT}\.running\.hot_path.*", "a hot path has the user's own functions"),
    ("", rf"{OUTPUT}(\.waiting)?\.places\[\]\.where", "a place is told by its callers"),
    (CONDITIONS, rf"{OUTPUT}(\.causes|.*\.cause)", "not every futex is a lock"),
    (r"group\.frec", rf"{OUTPUT}\.next", "idle threads are set aside without a flag"),
    ("", rf"{OUTPUT}\.next\[\]\.command", "the next steps keep the weight and the filters"),
    (r" (-C|--cpu) ", rf"{OUTPUT}\.next", "the same; empty counters are not suggested"),

    (NAMESAKES, rf"{OUTPUT}(\.running)?\.(functions|function_count)", "namesakes are apart"),
    (r"group\.frec", rf"{OUTPUT}\.(by_total|gone|significant_count)", "the same, in a diff"),
    (r"group\.frec", rf"{OUTPUT}\.page\.(labels|view-\d|about\.(names|views\[\]\.noise))",
     "the same, on the page"),
    (r"(--view top|--function|--diff)(?!.* --format (?!text)).*group\.frec", OUTPUT,
     "the same, in text"),
    (r"group\.frec", rf"{OUTPUT}\.pprof\.bytes", "the same, in pprof"),
    (r"--view top --wakers --format text", OUTPUT, "a waker's stack is not calls"),

    (NEAR_HALFWAY, "stdout rounding", "a share is rounded once, and not first to hundredths"),
    (PERIODS, rf"{OUTPUT}\.threads\[\]\.samples_percent", "shares go by period"),
    (NOT_TIME, rf"{OUTPUT}\.page\.about\.views\[\]\.(title|purpose|unit)", "it is not running"),
    (r"--time", rf"{OUTPUT}\.page\.about\.subtitle", "it gives the whole recording's length too"),
    (rf"--format svg \S*({NOT_TIME})", OUTPUT, "the same, in a graph's title"),
    (r"--format svg \S*unprivileged", OUTPUT, "the subtitle says what was estimated"),

    (r"--wall --format pprof", rf"{OUTPUT}\.pprof\.bytes", "it states the period of its samples"),

    (r"folded", "stderr", "summed stacks share the warning about ids"),
    (r"x86_64-lossy|(--time|--comm|--only-tid).*(group|wakers)\.frec", WARNINGS,
     "advice names the input, and a stack that reaches start_thread is not warned of"),
]
