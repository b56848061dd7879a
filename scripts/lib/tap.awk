# Reads one suite's TAP, appends a line per test to the file `results`, and prints a summary, after
# the details if anything failed. A suite that crashes, hangs or stops early counts as a failure
# even if every test that it reported passed. The caller sets suite, status and seconds too.

function count(verdict, what)
{
	print verdict, suite ": " what >>results
	counts[verdict]++
}

# cmocka prints a plan for each group.
/^1\.\.[0-9]+/ {
	planned += substr($1, 4)
	next
}

# cmocka's skip() takes no reason, so a test prints it first, as "# needs ...".
/^# needs / {
	reason = " # skip " substr($0, 3)
}

/^(not )?ok [0-9]+/ {
	reported++
	name = $0
	why = reason
	reason = ""
	sub(/^(not )?ok [0-9]+ (- )?/, "", name)
	# Bats adds each test's time, which stays in the log.
	sub(/ in [0-9]+ms/, "", name)
	# cmocka 1.1 reports a skipped test as "not ok N # SKIP name".
	if (name ~ /^# SKIP / || (/^ok/ && name ~ / # (skip|SKIP)/)) {
		sub(/^# SKIP /, "", name)
		count("skipped", name why)
		next
	}
	if (/^ok/) {
		count("passed", name)
		next
	}
	count("failed", name)
}

{
	details = details $0 "\n"
}

END {
	if (status == 124 || status == 137)
		count("failed", "hung, or was killed")
	else if (!reported || reported != planned)
		count("failed", "reported " (reported + 0) " of " (planned + 0) " tests, exit status " status)
	else if (status && !counts["failed"])
		count("failed", "exit status " status)

	if (counts["failed"])
		printf "%s", details
	printf "%-4s %-44s %4d ok", counts["failed"] ? "FAIL" : "ok", suite, counts["passed"]
	if (counts["failed"])
		printf ", %d not ok", counts["failed"]
	if (counts["skipped"])
		printf ", %d not run", counts["skipped"]
	print seconds ? " (" seconds " s)" : ""
}
