# For tests that run make or the scripts, which must not disturb the checkout under test.

# copy_checkout FOLDER: with the objects that are already built, which spares compiling them again.
copy_checkout() {
	mkdir -p "$1/build"
	cp -a "$ROOT"/{Makefile,collapse,docs,include,lib,record,report,scripts} "$1"
	cp -a "$BUILD_DIR"/{obj,settings} "$1/build"
	unset BUILD MAKEFLAGS
}
