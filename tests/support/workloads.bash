# Builds the programs that live and guest tests record. The caller sets ROOT and WORKLOAD_CACHE.

WORKLOADS=$ROOT/tests/workloads

# build_workload [-o OUTPUT] NAME [FLAG...]: compiles tests/workloads/NAME.c or NAME.cpp to ./NAME,
# with $CC or $CXX. FLAGs follow '-O2 -g', so they can override it. Each variant is built once.
build_workload() {
	local output=''
	if [[ $1 == -o ]]; then
		output=$2
		shift 2
	fi
	local name=$1 compiler=${CC:-cc} source=$WORKLOADS/$1.c built
	shift
	if [[ ! -e $source ]]; then
		compiler=${CXX:-c++} source=$WORKLOADS/$name.cpp
	fi
	built=$WORKLOAD_CACHE/workload-$(md5sum <<<"$compiler $name $*" | cut -c 1-32)
	if [[ ! -e $built ]]; then
		$compiler -O2 -g -D_GNU_SOURCE -pthread -I"$ROOT" "$source" "$@" -o "$built" || return
	fi
	cp "$built" "${output:-${name##*/}}"
}
