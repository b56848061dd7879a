# Usage: awk -f modules.awk modules.txt FILE
# Reports each #include in FILE that the table of module dependencies does not allow.

function complain(message)
{
	print FILENAME ":" FNR ": " message " (see scripts/lint.d/modules.txt)"
	failed = 1
}

NR == FNR {
	if (/^#/)
		next
	allowed[$1] = " base " ($1 == "base" ? "" : "event " $1 " ")
	for (i = 2; i <= NF; i++)
		allowed[$1] = allowed[$1] (sub(/\+$/, "", $i) ? allowed[$i] : $i " ")
	next
}

FNR == 1 {
	split(FILENAME, folders, "/")
	module = folders[1] ~ /^(lib|include)$/ ? folders[2] : folders[1]
	if (module ~ /^(tests|scripts)$/)
		exit
	if (!(module in allowed)) {
		complain("module " module " is not in the table")
		exit
	}
}

/^#[ \t]*include[ \t]*".*\// {
	split($0, quoted, "\"")
	split(quoted[2], folders, "/")
	if (folders[1] == "lib" && folders[2] != module)
		complain(quoted[2] " is private to its module")
	else if (folders[1] != "lib" && !index(allowed[module], " " folders[1] " "))
		complain(module " may not use " folders[1])
}

END {
	exit failed
}
