# The Pythons that the tests record. A version is "3.12", or "3.14t" for a free-threaded build.

SUPPORTED_PYTHONS=(3.10 3.11 3.12 3.13 3.13t 3.14 3.14t)
# One that is too old and one that is too new.
UNSUPPORTED_PYTHONS=(3.9 3.15)

# python_of VERSION: prints the path of that interpreter, which is the system's or else in the cache.
# Its headers are in ../include/pythonVERSION from there. Fails if there is none.
python_of() {
	local python
	for python in "/usr/bin/python$1" "$CACHE/pythons/$1/bin/python3"; do
		[[ -x $python ]] && echo "$python" && return
	done
	return 1
}

# fetch_python VERSION: takes conda-forge's package alone, and uses it as it unpacks. Python finds its
# library wherever it lies, and the tests need none of its dependencies but zlib, which the system has.
# Installing it would take four times as long. CONDA_PKGS_DIRS must be on the cache's file system.
fetch_python() {
	local number=${1%t} build=cp${1/./} unpacked
	((${number#3.} >= 13)) || build=cpython
	micromamba create -q -y -p "$CONDA_PKGS_DIRS/unused" --download-only --no-deps \
		--override-channels -c conda-forge "python=$number=*_$build" >&2 || return
	unpacked=$(find "$CONDA_PKGS_DIRS" -type d -name "python-$number.*_$build" -print -quit)
	[[ -n $unpacked ]] && "$unpacked/bin/python3" -c 'import zlib' || return
	mkdir -p "$CACHE/pythons" && mv -T "$unpacked" "$CACHE/pythons/$1"
}

fetch_pythons() {
	local version
	for version in "${SUPPORTED_PYTHONS[@]}" "${UNSUPPORTED_PYTHONS[@]}"; do
		python_of "$version" >/dev/null || fetch_python "$version" || say "cannot fetch Python $version"
	done
	# The tests of -X perf look for it on PATH.
	if python_of 3.13 >/dev/null; then
		mkdir -p "$CACHE/bin" && ln -sf "$(python_of 3.13)" "$CACHE/bin/python3.13"
	fi
}
