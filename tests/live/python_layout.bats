# What we know of each Python's structures agrees with its own headers.
load helpers

# shellcheck source=scripts/lib/pythons.bash
source "$ROOT/scripts/lib/pythons.bash"

check_layout() {
	local python headers
	python=$(CACHE=$CACHE_DIR python_of "$1") || skip "needs Python $1"
	headers=${python%/bin/*}/include/python$1
	[[ -e $headers/Python.h ]] || skip "needs the headers of Python $1"
	${CC:-cc} -std=gnu11 -D_GNU_SOURCE -I"$ROOT" -I"$ROOT/include" -isystem "$headers" \
		-isystem "$headers/internal/mimalloc" "$ROOT/tests/live/python/layout.c" \
		"$BUILD_DIR/lib.a" -o compare
	objcopy -O binary -j .PyRuntime "$python" offsets
	run ./compare <offsets
	assert_status 0
	assert_matches "${lines[0]}" '^[2-9][0-9] compared$'
}

@test "the layout of Python 3.10" {
	check_layout 3.10
}

@test "the layout of Python 3.11" {
	check_layout 3.11
}

@test "the layout of Python 3.12" {
	check_layout 3.12
}

@test "the layout of Python 3.13" {
	check_layout 3.13
}

@test "the layout of Python 3.13t" {
	check_layout 3.13t
}

@test "the layout of Python 3.14" {
	check_layout 3.14
}

@test "the layout of Python 3.14t" {
	check_layout 3.14t
}
