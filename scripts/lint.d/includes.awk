# Usage: awk -v folders='FOLDER...' -f includes.awk FILE
# Lists a C file and each of the project's headers that it may include, under any #if. The compiler
# would take many times as long, since it also reads the system's headers.

function exists(path,    line, status)
{
	# Closing a file that is being read would start it again.
	if (path in listed)
		return 1
	status = (getline line <path)
	close(path)
	return status >= 0
}

function list(path,    line, parts, beside, i)
{
	if (path in listed)
		return
	listed[path]
	print path
	beside = path
	sub(/[^\/]*$/, "", beside)
	while ((getline line <path) > 0) {
		if (line !~ /^[ \t]*#[ \t]*include[ \t]*["<]/)
			continue
		split(line, parts, /["<>]/)
		if (exists(beside parts[2]))
			list(beside parts[2])
		for (i = 1; i <= folder_count; i++)
			if (exists(search[i] parts[2]))
				list(search[i] parts[2])
	}
	close(path)
}

BEGIN {
	folder_count = split(folders, search, " ")
	for (i = 1; i <= folder_count; i++)
		search[i] = search[i] == "." ? "" : search[i] "/"
	list(ARGV[1])
}
