# Builds the programs that live and guest tests record. The caller sets ROOT and WORKLOAD_CACHE.

WORKLOADS=$ROOT/tests/workloads

# build_workload [-o OUTPUT] NAME [FLAG...]: compiles tests/workloads/NAME.c or NAME.cpp to ./NAME,
# with $CC or $CXX. FLAGs follow '-O2 -g', so they can override it. The result is kept in
# WORKLOAD_CACHE, and is used again until the compiler, the flags, the source or one of the
# workloads' headers changes.
build_workload() {
	local output=''
	if [[ $1 == -o ]]; then
		output=$2
		shift 2
	fi
	local name=$1 compiler=${CC:-cc} source=$WORKLOADS/$1.c key built
	shift
	if [[ ! -e $source ]]; then
		compiler=${CXX:-c++} source=$WORKLOADS/$name.cpp
	fi
	key=$({ echo "$compiler $source $*" && $compiler --version &&
		cat "$source" "$WORKLOADS"/*.h "$WORKLOADS"/*/*.h; } | md5sum)
	built=$WORKLOAD_CACHE/${name##*/}-${key:0:32}
	if [[ ! -e $built ]]; then
		# Another test may be building the same variant, so it gets its name only when whole.
		mkdir -p "$WORKLOAD_CACHE"
		$compiler -O2 -g -D_GNU_SOURCE -pthread -I"$ROOT" "$source" "$@" -o "$built.$$" || return
		mv "$built.$$" "$built"
	fi
	cp "$built" "${output:-${name##*/}}"
}
