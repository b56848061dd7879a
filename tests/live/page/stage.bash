# Plays scenes on the HTML page. Starting a browser costs more than most scenes, so one program,
# stage.cjs, keeps the browsers for a whole Bats file. It ends when the file's process closes the pipe.

setup_file() {
	local modules=$CACHE_DIR/npm/test/node_modules
	command -v node >/dev/null && [[ -d $modules/playwright-core ]] || return 0
	mkfifo "$BATS_FILE_TMPDIR"/{requests,answers}
	NODE_PATH=$modules node "$ROOT/tests/live/page/stage.cjs" \
		<"$BATS_FILE_TMPDIR/requests" >"$BATS_FILE_TMPDIR/answers" 2>"$BATS_FILE_TMPDIR/stage.log" 3>&- &
	STAGE_PID=$!
	exec {STAGE_REQUESTS}>"$BATS_FILE_TMPDIR/requests" {STAGE_ANSWERS}<"$BATS_FILE_TMPDIR/answers"
	export STAGE_REQUESTS STAGE_ANSWERS
}

teardown_file() {
	[[ -n ${STAGE_PID:-} ]] || return 0
	exec {STAGE_REQUESTS}>&-
	wait "$STAGE_PID"
}

# play BROWSER FILE/SCENE: plays a scene of page/FILE.cjs on flamerec.html. If the test has made no
# page, it is of flamerec.frec, and if it has made no recording either, of the kept ledger.
play() {
	local answer
	require_npm_package playwright-core
	[[ -e flamerec.html || -e flamerec.frec ]] || use_recording ledger
	[[ -e flamerec.html ]] || flamerec report -o flamerec.html
	echo "$1 $2 $PWD" >&"$STAGE_REQUESTS"
	read -r answer <&"$STAGE_ANSWERS" || cp "$BATS_FILE_TMPDIR/stage.log" scene.log
	[[ $answer == passed ]] || {
		cat scene.log
		return 1
	}
}

# scene FILE/SCENE
scene() {
	require_tool "${CHROMIUM:-chromium}"
	play chromium "$1"
}

scene_in_firefox() {
	require_tool "${FIREFOX:-firefox-esr}"
	play firefox "$1"
}
