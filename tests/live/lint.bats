# The parts of scripts/lint that are ours: includes inside report/, circles of calls, and a file's headers.
load helpers

LINT=$ROOT/scripts/lint.d

# include_in FILE HEADER: checks a made-up file that has that one include.
include_in() {
	mkdir -p "${1%/*}"
	echo "#include \"$2\"" >"$1"
	awk -f "$LINT/modules.awk" "$LINT/modules.txt" "$1"
}

# find_circles CALLER:CALLEE...: checks made-up files, each with one function named after it.
find_circles() {
	local call
	for call; do
		echo "void ${call#*:}(void); void ${call%:*}(void) { ${call#*:}(); }" >"${call%:*}.c"
	done
	cc -c ./*.c
	nm --print-file-name --portability --extern-only -- *.o | awk -f "$LINT/circles.awk"
}

@test "includes inside report/ may point down" {
	include_in report/main.c report/formats/svg/flame.h
	include_in report/analysis/a.c report/analysis/a.h
	include_in report/views/a.c report/text/table.h
	include_in report/views/a.c report/report.h
	include_in report/formats/svg/a.c report/analysis/a.h
	include_in report/formats/svg/a.c report/formats/asset.h
	include_in report/formats/html/a.c report/formats/svg/palette.h
	include_in report/formats/html/a.c report/views/view.h
}

@test "includes inside report/ may not point up or across" {
	local pair
	for pair in analysis:text/table.h analysis:report.h text:analysis/a.h text:options.h \
		views:formats/output_format.h formats:formats/svg/flame.h formats/svg:formats/html/parts.h \
		formats/html:formats/pprof/a.h new_folder:views/view.h; do
		run include_in "report/${pair%:*}/a.c" "report/${pair#*:}"
		assert_status 1
		assert_matches "$output" "report/${pair%:*}/ may not include report/${pair#*:}"
	done
}

@test "a circle of three files is named, without the files that only lead into it" {
	run find_circles a:b b:c c:d d:b e:sync
	assert_status 1
	assert_equal "$output" 'a circle of calls joins 3 files: b.c c.c d.c'
}

@test "two files may call each other" {
	find_circles a:b b:a c:a d:c
}

@test "a pass depends on every header that a file may include, however deep" {
	mkdir -p lib include/base
	printf '%s\n' '#include <stdio.h>' '#include "beside.h"' '#if 0' ' # include "base/a.h"' '#endif' >lib/a.c
	echo '#include "base/b.h"' >include/base/a.h
	printf '%s\n' '#include "base/a.h"' '#include <lib/last.h>' >include/base/b.h
	touch lib/{beside,last,unused}.h
	assert_equal "$(awk -v folders='include .' -f "$LINT/includes.awk" lib/a.c | xargs)" \
		'lib/a.c lib/beside.h include/base/a.h include/base/b.h lib/last.h'
}
