# For tests that run make or the scripts, which must not disturb the checkout under test.

# copy_checkout FOLDER: with the objects that are already built, which spares compiling them again.
copy_checkout() {
	mkdir -p "$1"/build/{obj,settings}
	cp -a "$ROOT"/{Makefile,collapse,docs,include,lib,record,report,scripts} "$1"
	# Only what the programs are made of, since another suite may be building something else.
	cp -a "$BUILD_DIR"/obj/{collapse,lib,record,report,scripts} "$1/build/obj"
	cp -a "$BUILD_DIR/gen" "$1/build"
	cp -a "$BUILD_DIR/settings/compile" "$1/build/settings"
	unset BUILD MAKEFLAGS
}
