/* --runtime-frames on Python's frames in other tools' text. */
#include "tests/support/foreign.h"

#define START \
	"python3.11;_start;Py_RunMain;python3.11+0x100;_PyEval_EvalFrameDefault;<module> (a.py);"

TEST(folded_lines_lose_only_the_interpreters_frames)
{
	const char *lines = START "PyObject_Vectorcall;_PyEval_EvalFrameDefault;f (a.py:3);"
				  "cfunction_call;PyArray_Sum;read;[sleeping] 2\n"
				  "python3.11;_start;Py_RunMain;Py_FinalizeEx 1\n";
	TEXT_FILE(text, lines);
	assert_folds(&text, "--runtime-frames hide",
		     "python3.11;<module> (a.py);f (a.py:3);PyArray_Sum;read;[sleeping] 2\n"
		     "python3.11;_start;Py_RunMain;Py_FinalizeEx 1\n");
	FOLDING(shown, &text, "");
	assert_contains(shown.lines, START "PyObject_Vectorcall;");
}

TEST(the_other_flags_apply_to_what_is_left)
{
	TEXT_FILE(text, START "PyRun_String;run (a.py);_PyEval_EvalFrameDefault;run (a.py);"
			      "_PyEval_EvalFrameDefault;run (b.py);PyDict_Next 1\n");
	assert_folds(&text, "--runtime-frames hide --fold-recursion --focus [Rr]un",
		     "run (a.py);run (b.py) 1\n");
	assert_folds(&text, "--runtime-frames hide --grep PyDict --hide ^run",
		     "python3.11;<module> (a.py) 1\n");
}

TEST(the_frames_of_perf_trampolines_are_a_scripts_too)
{
	TEXT_FILE(text, "python3 7 1.000001: 1 cycles:\n"
			"\t10 list_sort+0x4 (/usr/bin/python3.12)\n"
			"\t20 _PyEval_EvalFrameDefault+0x4 (/usr/bin/python3.12)\n"
			"\t30 py::load:/opt/a.py+0x4 (/tmp/perf-7.map)\n"
			"\t40 run_mod+0x4 (/usr/bin/python3.12)\n"
			"\t50 __libc_start_main+0x4 (/lib/libc.so.6)\n");
	assert_folds(&text, "--runtime-frames hide", "python3;py::load:/opt/a.py 1\n");
	assert_folds(
		&text, "",
		"python3;__libc_start_main;run_mod;py::load:/opt/a.py;_PyEval_EvalFrameDefault;"
		"list_sort 1\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(folded_lines_lose_only_the_interpreters_frames),
		cmocka_unit_test(the_other_flags_apply_to_what_is_left),
		cmocka_unit_test(the_frames_of_perf_trampolines_are_a_scripts_too),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
