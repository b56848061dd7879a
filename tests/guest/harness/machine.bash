# The guests: what each is made of and how it boots. None needs KVM or has a network.

HARNESS=${ROOT:?}/tests/guest/harness
# The slowest comes first, since scripts/check starts them side by side in this order.
ALL_GUESTS=(arm64 amd64 amd64-5.10)
# This only ends a guest that hangs. On a busy host, one that works can take over ten minutes.
BOOT_SECONDS=${FLAMEREC_GUEST_SECONDS:-840}

# Sets the GUEST variables, which tests may read, and QEMU's command line.
select_guest() {
	GUEST=$1 GUEST_ARCH=${1%%-*} GUEST_RELEASE=$(debian_release)
	case $1 in
	amd64 | amd64-5.10)
		QEMU=(qemu-system-x86_64 -smp 2) CONSOLE=ttyS0
		[[ $1 == amd64 ]] || GUEST_RELEASE=bullseye
		;;
	arm64)
		# Counting instructions is what gives this guest a PMU, and it allows only one CPU.
		QEMU=(qemu-system-aarch64 -M virt -cpu cortex-a72 -smp 1 -icount 'shift=0,sleep=off')
		CONSOLE=ttyAMA0
		;;
	*) wrong_call "unknown guest '$1'; choose from ${ALL_GUESTS[*]}" ;;
	esac
	GUEST_TRIPLE=$(debian_triple "$GUEST_ARCH")
	export GUEST GUEST_ARCH GUEST_TRIPLE
}

# The C library of the compiler that builds the workloads, so that they need not be static.
copy_c_library() {
	local name path
	mkdir -p "$1/lib/$GUEST_TRIPLE"
	ln -s lib "$1/lib64"
	for name in libc.so.6 libm.so.6 libgcc_s.so.1 ld-linux-x86-64.so.2 ld-linux-aarch64.so.1; do
		path=$("$GUEST_TRIPLE-gcc" -print-file-name="$name")
		[[ $path != /* ]] || cp -L "$path" "$1/lib/$name" || return
	done
}

# obtain VARIABLE COMMAND...: keeps the path that COMMAND prints, or passes on its reason to fail.
obtain() {
	local answer status=0
	answer=$("${@:2}") || status=$?
	((status == 0)) || { echo "${answer:-${*:2} failed}" && return $status; }
	printf -v "$1" %s "$answer"
}

# assemble_guest WORK: fills WORK/root and WORK/kernel, or prints why not.
assemble_guest() {
	local root=$1/root tool kernel busybox programs
	for tool in "${QEMU[0]}" "$GUEST_TRIPLE-gcc" cpio apt-get; do
		command -v "$tool" >/dev/null || { echo "needs $tool" && return "$UNAVAILABLE"; }
	done
	obtain kernel debian_unpack "$GUEST_RELEASE" "$GUEST_ARCH" "linux-image-cloud-$GUEST_ARCH" &&
		obtain busybox debian_unpack "$(debian_release)" "$GUEST_ARCH" busybox-static &&
		obtain programs "$ROOT/scripts/build-static" "$GUEST_ARCH" || return
	GUEST_MODULES=$(find "$kernel" -type d -path '*/lib/modules/*/kernel' -print -quit)
	export GUEST_MODULES

	mkdir -p "$root"/{bin,dev,etc,out,proc,sys,tmp} &&
		ln -s "$kernel"/boot/vmlinuz-* "$1/kernel" &&
		cp "$(find "$busybox" -type f -path '*/bin/busybox')" "$programs"/* "$root/bin" &&
		cp "$HARNESS"/{init,run_test.sh} "$ROOT/tests/support/assertions.sh" "$root" &&
		copy_c_library "$root"
}

# boot_once WORK: runs the tests of WORK/root/plan, and adds to WORK/console and WORK/out. A kernel
# that locks up panics, which ends QEMU. One thread emulates all CPUs: with two, 5.10 has locked
# up during CPU hotplug.
boot_once() {
	(cd "$1/root" && find . | cpio --quiet -o -H newc -R 0:0) >"$1/initramfs"
	timeout --foreground -s KILL "$BOOT_SECONDS" "${QEMU[@]}" -accel tcg,thread=single -m 1024 \
		-nic none -nodefaults -display none -serial stdio -no-reboot \
		-kernel "$1/kernel" -initrd "$1/initramfs" \
		-append "console=$CONSOLE loglevel=1 panic=-1 softlockup_panic=1 cryptomgr.notests GUEST=$GUEST" \
		</dev/null 2>&1 | tr -d '\r' >"$1/boot" || true
	printf '%s\n' "$(<"$1/boot")" '@@ status 1 (the guest crashed or hung)' >>"$1/console"
	sed -n 's/^@@ out //p' "$1/boot" | base64 -d | tar -xzf - -C "$1" out 2>/dev/null || true
}

# boot_guest WORK: boots again after a test that brings the guest down, for the tests after it.
boot_guest() {
	chmod -R a+rX "$1/root"
	grep ' test_' "$1/plan" >"$1/root/plan" || true
	while [[ -s $1/root/plan ]]; do
		boot_once "$1"
		sed -n 's/^@@ start //p' "$1/boot" >"$1/started"
		[[ -s $1/started ]] || break
		sed -i "1,$(wc -l <"$1/started")d" "$1/root/plan"
	done
}
