# Unpacks Debian packages of any release and architecture into the cache. It uses apt with private
# lists, so it needs no privileges and leaves the machine's own packages alone.

# The exit status of a script that cannot do its job here, through no fault of ours.
UNAVAILABLE=77

debian_release() {
	# shellcheck source=/dev/null
	(source /etc/os-release && [[ $ID == debian ]] && echo "$VERSION_CODENAME") || echo bookworm
}

debian_mirror() {
	# shellcheck disable=SC2016 # apt expands it.
	echo "${FLAMEREC_DEBIAN_MIRROR:-$(
		apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 2>/dev/null | head -n 1
	)}"
}

# private_apt FOLDER RELEASE ARCH: sets APT_OPTIONS to use FOLDER's lists, and refreshes those unless
# that was done within the hour.
private_apt() {
	local mirror source
	mirror=$(debian_mirror)
	if [[ -z $mirror ]]; then
		echo "apt knows no Debian mirror: run apt-get update, or set FLAMEREC_DEBIAN_MIRROR"
		return 1
	fi
	mkdir -p "$1/lists/partial" "$1/cache"
	[[ -e $1/status ]] || : >"$1/status"
	source="deb [arch=$3 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 main"
	# Writing it again would outdate the index.
	cmp -s - "$1/sources.list" <<<"$source" || echo "$source" >"$1/sources.list"
	# A container's settings turn apt's index off, and each call then takes two seconds to make it.
	APT_OPTIONS=(-o Dir::Etc::SourceList="$1/sources.list" -o Dir::Etc::SourceParts=-
		-o Dir::State::Lists="$1/lists" -o Dir::State::Status="$1/status" -o Dir::Cache="$1/cache"
		-o Dir::Cache::pkgcache=pkgcache.bin
		-o APT::Architecture="$3" -o APT::Architectures="$3" -o Acquire::Languages=none
		-o APT::Sandbox::User="$(id -un)")
	cmp -s "$1/sources.list" "$1/updated" && [[ -n $(find "$1/updated" -mmin -60) ]] && return
	apt-get "${APT_OPTIONS[@]}" -qq --error-on=any update && cp "$1/sources.list" "$1/updated"
}

# A kernel's metapackage is empty, and depends on the package that holds the image.
resolve_package() {
	case $1 in
	linux-image-*) apt-cache "${APT_OPTIONS[@]}" depends "$1" | awk '$2 ~ /^linux-image-/ { print $2 }' ;;
	*) echo "$1" ;;
	esac
}

# download_and_unpack SCRATCH RELEASE ARCH PACKAGE...: fills SCRATCH/root. Callers take turns at the
# lists of a release and architecture, which are kept.
download_and_unpack() {
	local package lists=$CACHE/debian/apt-$2-$3 names=()
	(
		flock 9
		private_apt "$lists" "$2" "$3" || exit
		for package in "${@:4}"; do
			names+=("$(resolve_package "$package")")
		done
		cd "$1" && apt-get "${APT_OPTIONS[@]}" -qq download "${names[@]}"
	) 9>"$lists.lock" || return
	for package in "$1"/*.deb; do
		dpkg-deb -x "$package" "$1/root" || return
	done
}

# debian_unpack RELEASE ARCH PACKAGE...: prints a folder that holds the packages' files. If they
# cannot be had, prints why instead and gives UNAVAILABLE.
debian_unpack() {
	local folder scratch complaints status=0
	folder=$CACHE/debian/$1-$2-$3-$(digest <<<"${*:3}")
	if [[ ! -d $folder ]]; then
		say "fetching ${*:3} of Debian $1 for $2"
		mkdir -p "$CACHE/debian" && scratch=$(mktemp -d "$folder.XXXXXX") || return
		if complaints=$(download_and_unpack "$scratch" "$@" 2>&1); then
			# Another run may have finished first.
			mv -T "$scratch/root" "$folder" 2>/dev/null || [[ -d $folder ]] || status=1
		else
			echo "cannot fetch $3 of Debian $1: ${complaints%%$'\n'*}"
			status=$UNAVAILABLE
		fi
		rm -rf "$scratch"
	fi
	((status == 0)) && echo "$folder"
	return $status
}

# debian_triple ARCH
debian_triple() {
	case $1 in
	amd64) echo x86_64-linux-gnu ;;
	arm64) echo aarch64-linux-gnu ;;
	*) die "unknown architecture '$1'; choose amd64 or arm64" ;;
	esac
}
