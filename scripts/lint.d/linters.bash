# Which linters a file gets, and how each runs. To add a language, add its line to linters_for and a
# function lint_NAME FILE. If the verdict depends on other files too, lint_NAME_inputs lists them all.

NODE_TOOLS=$CACHE/npm/lint/node_modules
# These are slow to start, so their functions take several files at once.
# shellcheck disable=SC2034 # scripts/lint reads it.
BATCH_LINTERS='tidy web python'

linters_for() {
	case $1 in
	tests/data/* | tests/fixtures/*) ;;
	*.c) echo format modules tidy ;;
	*.h) echo format modules ;;
	*.cpp | *.cc | *.hpp) echo format cxx ;;
	*.sh | *.bash | *.bats) echo shell ;;
	*.js | *.mjs | *.cjs | *.css | *.html) echo web ;;
	*.py) echo python ;;
	*.go) echo go ;;
	*.rs) echo rust ;;
	*.java) echo java ;;
	*.json) echo json ;;
	*.scd) echo man ;;
	*.pl | *.rb | *.ts | *.lua) say "$1: add a linter to ${BASH_SOURCE[0]}" && return 1 ;;
	*)
		case $(head -c 100 "$1" | tr -d '\0' | head -n 1) in
		'#!'*sh) echo shell ;;
		'#!'*python*) echo python ;;
		'#!'*node) echo web ;;
		esac
		;;
	esac
}

lint_format() {
	clang-format --dry-run --Werror "$@"
}

lint_modules() {
	awk -f scripts/lint.d/modules.awk scripts/lint.d/modules.txt "$1"
}

lint_tidy() {
	local file checks
	local -A files_by_checks
	for file; do
		case $file in
		# Workloads misbehave on purpose, and export functions only for their names' sake.
		tests/workloads/*) checks='-clang-analyzer-*,-clang-diagnostic-missing-prototypes' ;;
		# The analyser cannot tell that a failed cmocka assertion ends the test.
		tests/*) checks='-clang-analyzer-*' ;;
		*) checks='' ;;
		esac
		files_by_checks[--checks=$checks]+=" $file"
	done
	for checks in "${!files_by_checks[@]}"; do
		# shellcheck disable=SC2086 # Lists of files and of flags.
		clang-tidy --quiet "$checks" ${files_by_checks[$checks]} -- $C_FLAGS \
			-Xclang -analyzer-config -Xclang max-nodes=20000 || return
	done
}

lint_tidy_inputs() {
	awk -v folders="include . $BUILD/gen" -f scripts/lint.d/includes.awk "$1"
}

lint_cxx() {
	c++ -std=gnu++17 -I. -Wall -Wextra -Werror -fsyntax-only "$1"
}

lint_shell() {
	shellcheck --external-sources --format=gcc "$1"
}

lint_shell_inputs() {
	echo "$1"
	sed -n 's/^\s*# shellcheck source=\([a-z][^ ]*\).*/\1/p' "$1"
}

lint_web() {
	[[ -d $NODE_TOOLS ]] || die "ESLint is missing; run scripts/install-deps lint"
	NODE_PATH=$NODE_TOOLS "$NODE_TOOLS/.bin/eslint" --max-warnings 0 \
		--config scripts/lint.d/eslint.config.cjs "$@"
}

lint_web_inputs() {
	echo scripts/lint.d/eslint.config.cjs scripts/npm/lint.json "$1"
}

lint_python() {
	/usr/bin/python3 -m flake8 --max-line-length 100 --jobs 1 "$@"
}

lint_go() {
	gofmt -d "$1" | (! grep .) && go vet "$1"
}

lint_rust() {
	rustfmt --check --edition 2021 "$1"
}

lint_java() {
	javac -Xlint:all -Werror -d "$CACHE/java" "$1"
}

lint_json() {
	jq empty "$1"
}

lint_man() {
	scdoc <"$1" >/dev/null
}
