# Prints each way in which a trace breaks the Trace Event Format; a good one prints nothing.

def nanoseconds: . * 1000 | round;
def broken(rule; holds): select(holds | not) | "\(rule): \(tojson)";

def field_rules:
  broken("name, pid and tid"; [.name, .pid, .tid | type] == ["string", "number", "number"]),
  broken("a known phase"; .ph | IN("M", "X", "i", "s", "f", "C")),
  broken("a time and a category"; .ph == "M" or ((.ts | type) == "number" and .ts >= 0 and .cat)),
  broken("a duration"; .ph != "X" or ((.dur | type) == "number" and .dur > 0)),
  broken("a scope"; .ph != "i" or (.s | IN("t", "p", "g"))),
  broken("metadata"; .ph != "M" or ((.name | IN("process_name", "thread_name")) and (.args.name | type) == "string")),
  broken("numeric series"; .ph != "C" or ([.args[] | type] | unique) == ["number"]);

def slices: map(select(.ph == "X") | .from = (.ts | nanoseconds) | .to = .from + (.dur | nanoseconds));

# The format lets slices of one thread nest, but not overlap otherwise. Ours never nest.
def overlap_rules:
  slices | group_by([.pid, .tid])[] | sort_by(.from) | range(1; length) as $i | .[$i - 1:$i + 1]
  | broken("no overlap"; .[0].to <= .[1].from);

def flow_rules:
  slices as $slices
  | map(select(.ph == "s" or .ph == "f")) | group_by(.id)[]
  | broken("a start, then an end"; map(.ph) == ["s", "f"] and .[0].ts <= .[1].ts and .[1].bp == "e"),
    broken("one name and category"; map([.name, .cat]) | unique | length == 1),
    (.[] | . as $point | (.ts | nanoseconds) as $at
      | broken("an enclosing slice"; any($slices[]; .tid == $point.tid and .from <= $at and $at < .to)));

.traceEvents | (.[] | field_rules), overlap_rules, flow_rules
