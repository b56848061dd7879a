# Made-up inputs for the scenes. Most are folded stacks, under the name that a scene reads.

write_names() {
	printf '%s\n' 'app;main;cc1plus+0x97da40 3000' 'app;main;Less::operator() 1100' 'app;[no stack] 300' \
		'app;main;Row::operator[] 700' 'app;main;Shop.total (shop.py) 900' >flamerec.frec
	printf 'app;main;many;tiny_%d 1\n' {1..1500} >>flamerec.frec
}

write_recursion() {
	printf '%s\n' 'app;main;parse;parse;parse;lex 5' 'app;main;parse;list;parse;list;list 7' \
		'app;main;parse 11' 'list;lex 13' "app;main;Row::operator[];it's (a+b);lex 17" \
		'app;[truncated];parse;lex 19' 'app;JS:~walk;JS:*leaf 23' 'app;main;JS:*walk 29' >flamerec.frec
}

# write_probed FLAG...: a page whose script lends out its scene, so that every stack can be read.
write_probed() {
	flamerec report --format html "$@" | sed 's|<script type="module">|&globalThis.probe = () => shownScene;|' >flamerec.html
}

write_moved() {
	local both=('app;main;steady 9000' 'app;main;old_caller 100' 'app;main;new_caller 100')
	printf '%s\n' "${both[@]}" 'app;main;old_caller;moved 500' 'app;main;dropped 800' 'app;speck 1' >base.frec
	printf '%s\n' "${both[@]}" 'app;main;new_caller;moved 500' >flamerec.frec
	printf 'app;main;wrapper;small_%d 30\n' {1..20} >>base.frec
	printf 'app;main;wrapper;small_%d 80\n' {1..20} >>flamerec.frec
	flamerec report --diff base.frec flamerec.frec -o flamerec.html
}
