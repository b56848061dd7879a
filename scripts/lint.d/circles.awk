# Usage: nm --print-file-name --portability --extern-only OBJECT... | awk -f circles.awk
# Reports each circle of calls that joins more than two files. One file calls another if it uses a
# function or a variable that the other defines. A circle is a set of files that all reach each other.

# Notes in `reaches` each file that `origin` can get to by way of `file`.
function follow_calls(origin, file,    count, symbols, i, callee)
{
	count = split(uses[file], symbols)
	for (i = 1; i <= count; i++) {
		callee = defined_in[symbols[i]]
		if (callee != "" && !((origin, callee) in reaches)) {
			reaches[origin, callee] = 1
			follow_calls(origin, callee)
		}
	}
}

{
	sub(/\.o:$/, ".c", $1)
	if ($1 != files[file_count])
		files[++file_count] = $1
	if ($3 == "U")
		uses[$1] = uses[$1] " " $2
	else
		defined_in[$2] = $1
}

END {
	for (i = 1; i <= file_count; i++)
		follow_calls(files[i], files[i])
	for (i = 1; i <= file_count; i++) {
		if (i in in_earlier_circle)
			continue
		size = 1
		circle = files[i]
		for (j = i + 1; j <= file_count; j++) {
			if ((files[i], files[j]) in reaches && (files[j], files[i]) in reaches) {
				in_earlier_circle[j] = 1
				size++
				circle = circle " " files[j]
			}
		}
		if (size > 2) {
			print "a circle of calls joins " size " files: " circle
			failed = 1
		}
	}
	exit failed
}
