# shellcheck shell=dash
# Reads Prometheus's text format, for live and guest tests.

# metric REGEX [FILE]: the sum of the series whose name and labels match all of REGEX. It fails if
# there are none. Without FILE, it reads the default names of flamerec.frec.
metric() {
	if [ $# -gt 1 ]; then cat "$2"; else flamerec report --format prometheus; fi |
		WANTED="^($1)\$" awk '$1 ~ ENVIRON["WANTED"] { sum += $2; found = 1 }
			END { if (found) printf "%.9f\n", sum; exit !found }' | sed 's/\.*0*$//' | grep .
}

# metric_exceeds REGEX FILE VALUE
metric_exceeds() {
	[ -e "$2" ] && awk -v now="$(metric "$1" "$2")" -v least="$3" 'BEGIN { exit !(now + 0 > least + 0) }'
}
