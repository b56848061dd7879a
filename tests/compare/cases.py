"""The commands that are compared.

A case is a line of shell. `report` and `collapse` stand for the programs, {a,b} makes one case of
each alternative, and these words are filled in for each input:

    IN       the input
    BASE     a similar input, to merge with it or to compare it with
    PID TID  its busiest thread's process and thread id
    COMM     that thread's name
    FUNC     its busiest function
    EVENT    the last of its sampled events
"""

import re
import shlex
from dataclasses import dataclass

VIEWS = "{summary,top,threads,sched,counters,events}"
WEIGHTS = "{--on-cpu,--off-cpu,--wall,--wakers}"
FILTERS = ("{--only-pid PID,--only-tid TID,--comm COMM,-C 0,--cpu 1-3,--time 20ms\\,150ms,"
           "--time 50ms\\,,--state sleeping,--state running\\,runnable,--min-wait 2ms,"
           "--grep 'main|read',--exclude 'main|read',--no-idle}")
NAMING = "{--no-inline,--lines,--no-demangle,--symfs .,--debug-dir .,--lines --no-inline}"

# These run on every input. Reading the debug info of libc takes most of a command's time, so
# here and below the cases that are not about names have --no-inline.
BROAD = [
    "collapse --tid --all {--on-cpu,--wall} IN",
    "collapse --wakers IN",
    "collapse --lines --no-demangle IN",
    "report {,--view top --format json} IN",
    "report --view {threads,sched,counters,events} --format json --no-inline IN",
    "report --format {svg,html,pprof,frec,trace --no-inline,prometheus} IN",
]

# These run on the few inputs that inputs.py marks as varied.
DEEP = [
    f"report --view {VIEWS} {{,--limit 3,--limit 0 --format json}} IN",
    f"report --view {{summary,top}} {WEIGHTS} --format {{text,json}} IN",
    "report --function FUNC {,--wall,--limit 2} --format {text,json} IN",
    f"report {WEIGHTS} --format {{svg,html,pprof}} IN",
    f"collapse {WEIGHTS} IN",
    "collapse {--pid,--tid,--kernel,--jit,--addrs,--event-filter EVENT,--strict} --no-inline IN",
    "collapse --unit {samples,events,ns,us,ms} --no-inline IN",
    "collapse {--off-cpu,--wall} --unit {ns,ms} --no-inline IN",
    "report --event EVENT --format {text,json,svg,pprof,html} IN",
    "report --unit ms {--view top,--format svg,--format pprof,--format html} IN",
    f"collapse --wall --tid --no-inline {FILTERS} IN",
    "collapse {--on-cpu,--wakers} {--only-tid TID,-C 0,--time 20ms\\,150ms,--exclude main} IN",
    f"report {FILTERS} --format json --no-inline IN",
    "report {--comm COMM,-C 0,--time 20ms\\,150ms,--min-wait 2ms --state sleeping,--grep main}"
    " {--view threads,--view sched,--view events,--format html,--format trace,"
    "--format prometheus,--format frec} IN",
    "report {--comm COMM,--time 20ms\\,150ms,--limit 1} --view counters IN",
    f"collapse {NAMING} IN",
    "report {--lines,--no-inline --no-demangle}"
    " {--view top,--view events,--format pprof,--format html,--format frec} IN",
    "report --format svg {--title 'a<b' --subtitle 'c&d' --countname ticks,--width 600,"
    "--minwidth 2%,--minwidth 0,--reverse,--inverted,--reverse --inverted --wakers,--colors hot,"
    "--colors io,--colors kind} --no-inline IN",
    "report --format html --title 'a<b' --subtitle 'c&d' --countname ticks IN",
    "report --format prometheus --metric-prefix node_perf_ IN",
    "cat IN | report --follow -o out.prom -",
    "report --redact {,--only-tid TID} -o out.frec IN",
    "report -o copy.frec IN && report -o out.html copy.frec && collapse --wall --lines copy.frec",
    "cat IN | {collapse --wall,report,report --view sched,report --format html,"
    "report --format trace,report --format frec} -",
    "collapse {--tid,--wall} IN BASE",
    "report {,--view threads,--view sched,--view counters,--view events,--format html,"
    "--format trace,--format pprof,--format prometheus,--format frec} IN BASE",
    "collapse --diff BASE {,--normalize,--off-cpu,--wall --fail-above 5,--grep main} IN",
    "report --diff BASE {,--normalize,--wall,--fail-above 5} --format {text,json,svg,html} IN",
    "report --diff BASE --format svg --reverse IN",
    "report --view diff --diff IN --fail-above 1 IN",
]

# These run on one input.
ONCE = [
    "{report,collapse} {--help,-h,--version,-V}",
    "report -i IN -o out.{txt,json,svg,html,pb.gz,trace.json,frec,prom}",
    "collapse --input IN --output {out.folded,-}",
    "cp IN flamerec.frec && {report,collapse}",
    "flamerec {report,collapse} IN",
    "{report,collapse} --off --min-w=1ms IN",
]

# These need give no result. The first run on the varied inputs, and the second on one.
EMPTY = [
    "{collapse,report,report --format html} {--only-pid 4000000,--grep no_such_name} IN",
    "report --time 1000s, {--view threads,--view events,--format trace,--format frec} IN",
    "{collapse,report} --event no-such-event IN",
    "report -C 0 --view counters IN",
    "report --function {no_such_name,e} IN",
]
WRONG = [
    "{report,collapse} {,missing.frec,.,/dev/null,/bin/sh,-,- -,--diff missing.frec IN}",
    "{report,collapse} IN {--nonsense,-Z,--o,--unit,--unit furlongs,--on-cpu --off-cpu,--time x,"
    "--time 5s\\,2s,--state asleep,--min-wait soon,--grep '(',--only-pid x,--only-tid -1,-C 5-2,"
    "--comm '',--normalize,--fail-above 5,--diff IN --fail-above x,--off-cpu --unit samples,"
    "--wall --event cpu-clock,--symfs missing,--debug-dir missing,-o missing/out.txt,"
    "-o /dev/full,--strict=yes}",
    "report IN {--view tpo,--view callers,--view diff,--format pdf,-o out.pdf,--limit x,--limit -1,"
    "--redact,--follow,--follow --format prometheus,--title t,--reverse,--metric-prefix p_,--pid,"
    "--view top --format svg,--view top --function main,--view top --diff IN,"
    "--format svg --width 1,--format svg --minwidth x,--format svg --colors pink,"
    "--format svg --limit 3,--format html --reverse,--format prometheus --metric-prefix 1-}",
    "report IN --diff IN --format {pprof,trace,frec,prometheus}",
    "report IN {--off-cpu,--unit ms} {--format trace,--format frec,--format prometheus,"
    "--view threads,--view sched,--view counters,--view events}",
    "collapse IN {--state sleeping,--min-wait 2ms,--view top,--format svg,--limit 3,--redact}",
    "cp IN same.frec && {report,collapse} -o same.frec same.frec",
]
# These run on the inputs that are cut or damaged, and need give no result either.
DAMAGED = ["{collapse,report,report --format frec} --strict IN", "cat IN | collapse -",
           "cat IN | report --follow -o out.prom -"]


@dataclass(frozen=True)
class Command:
    line: str
    subjects: tuple  # the case and the input, if they are expected to give a result


def expand(case):
    """Every choice among the alternatives in braces. A comma within one is written \\, instead."""
    braces = re.search(r"\{(.*?)\}", case)
    if not braces:
        return [" ".join(case.replace("\\,", ",").split())]
    return [line for choice in re.split(r"(?<!\\),", braces[1])
            for line in expand(case[:braces.start()] + choice + case[braces.end():])]


def fill_in(case, file):
    line = re.sub(r"(^|[|&] )(report|collapse)\b", r"\1flamerec-\2", case)
    return re.sub(r"\b(IN|BASE|PID|TID|COMM|FUNC|EVENT)\b",
                  lambda word: shlex.quote(str(file.word(word[0]))), line)


def commands(files):
    varied = [file for file in files if file.base]
    damaged = [file for file in files if file.damaged]
    plan = [(BROAD, files, True), (DEEP, varied, True), (ONCE, varied[:1], True),
            (EMPTY, varied, False), (WRONG, varied[:1], False), (DAMAGED, damaged, False)]
    found = {}
    for cases, chosen, gives_result in plan:
        for case in (line for case in cases for line in expand(case)):
            for file in chosen:
                subjects = (case,) if file.damaged else (case, str(file.path))
                line = fill_in(case, file)
                found.setdefault(line, Command(line, subjects if gives_result else ()))
    return list(found.values())
