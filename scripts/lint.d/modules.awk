# Usage: awk -f modules.awk modules.txt FILE
# Reports each #include in FILE that the table of module dependencies does not allow.

function complain(message)
{
	print FILENAME ":" FNR ": " message " (see scripts/lint.d/modules.txt)"
	failed = 1
}

# Whether a file in `folder` may include `header` of the same module, by the table's rows for
# folders. A folder that has no row of its own takes that of the nearest folder above it.
function folder_may_include(folder, header,    row)
{
	for (row = folder; row != "" && !(row in folder_rows); sub(/[^\/]*\/$/, "", row))
		continue
	return row == "" || folder == module "/" || folder_of(header) == folder ||
	       index(folder_rows[row], " " header " ") ||
	       index(folder_rows[row], " " folder_of(header) " ")
}

function folder_of(path)
{
	sub(/[^\/]*$/, "", path)
	return path
}

NR == FNR && (/^#/ || !NF) {
	next
}

NR == FNR && $1 ~ /\/$/ {
	folder_rows[$1] = " "
	for (i = 2; i <= NF; i++)
		folder_rows[$1] = folder_rows[$1] (sub(/\+$/, "", $i) ? folder_rows[$i] : "") $i " "
	next
}

NR == FNR {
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
	else if (folders[1] == module && !folder_may_include(folder_of(FILENAME), quoted[2]))
		complain(folder_of(FILENAME) " may not include " quoted[2])
}

END {
	exit failed
}
