# Those scenes of page.bats that depend most on the browser, in Debian's Firefox.
load helpers
load page/inputs
load page/stage

@test "Firefox: Back undoes each choice but the theme, and stays on the page" {
	scene_in_firefox choices/back
}

@test "Firefox: the page names its filters, and its command gives its numbers" {
	use_recording ledger
	flamerec report --wall --grep "^post_p|it's" --time 1s,3s -o flamerec.html
	scene_in_firefox choices/written
}

@test "Firefox: a comparison tells a function that moved from one that is gone" {
	write_moved
	scene_in_firefox comparison/moved
}

@test "Firefox: a narrow window keeps the headings, the ids and the readout" {
	scene_in_firefox access/narrow
}

@test "Firefox: the keyboard's focus can be seen, is kept, and soon reaches the callers" {
	write_names
	scene_in_firefox access/focus
}

@test "Firefox: a typed range is kept, and one that is too short or past the end says so" {
	scene_in_firefox choices/typedRange
}

@test "Firefox: a search finds names as they are shown, however narrow their frames" {
	write_names
	scene_in_firefox names/search
}

@test "Firefox: a cut or damaged page says so" {
	scene_in_firefox access/broken
}

@test "Firefox: the mouse and the keys focus, hide and fold, and Back undoes that" {
	scene_in_firefox reshaping/controls
}

@test "Firefox: the chart's sums equal collapse's" {
	scene_in_firefox chart/sums
}
