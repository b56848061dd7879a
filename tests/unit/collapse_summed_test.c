/* The stacks that bpftrace, bcc and DTrace have summed, in the layouts that they print. */
#include "tests/support/foreign.h"

TEST(bpftrace_puts_the_kernel_inside_whichever_key_comes_first)
{
#define KERNEL "\n    vfs_read+5\n    entry_SYSCALL_64_after_hwframe+118\n"
#define USER "\n    read+18\n    main+31\n"
	TEXT_FILE(text, "Attaching 1 probe...\n^C\n\n"
			"@[" KERNEL ", " USER ", app]: 3\n"
			"@[app, " USER ", " KERNEL "]: 4\n"
			"@[, " USER ", app]: 5\n"
			"@[, , app]: 6\n");
	assert_folds(&text, "--strict --kernel",
		     "app;[no stack] 6\n"
		     "app;main;read 5\n"
		     "app;main;read;entry_SYSCALL_64_after_hwframe_[k];vfs_read_[k] 7\n");
}

TEST(bpftrace_keys_are_a_name_two_ids_and_then_frames)
{
	TEXT_FILE(text, "@[7, 8, web 1, /etc/hosts, \n    open+1\n]: 2\n");
	assert_folds(&text, "--tid", "web 1-7/8;/etc/hosts;open 2\n");
	TEXT_FILE(number, "@[\n    malloc+1\n, 4096]: 2\n");
	assert_folds(&number, "", "4096;malloc 2\n");
}

TEST(each_bpftrace_map_with_stacks_is_an_event)
{
	TEXT_FILE(text, "@bytes[\n    grow+1\n]: 4096\n\n@calls[\n    grow+1\n]: 2\n\n"
			"@start[1234]: 99\n@total: 5\n");
	assert_folds(&text, "--strict", "grow 4096\n");
	assert_warns(&text, "", "@calls");
	assert_folds(&text, "--event @calls", "grow 2\n");
	assert_refused(&text, "--event @start", "@start");
}

TEST(bpftrace_frames_in_each_mode)
{
	TEXT_FILE(perf,
		  "@[\n\tffffffff81000010 schedule+5\n\t7f12 Pool::take(int)+18 (/opt/a (1)/b)\n"
		  "\t7f20 0x7f20 (/lib/libc.so.6)\n]: 1\n");
	assert_folds(&perf, "--kernel", "[libc.so.6];Pool::take;schedule_[k] 1\n");
	TEXT_FILE(raw, "@[\n7f12\n7f20\n]: 1\n");
	assert_folds(&raw, "--addrs", "[unknown <7f20>];[unknown <7f12>] 1\n");
	TEXT_FILE(lines, "@[\n    [inlined] add+0@/src/a.c:3\n    _ZN4Pool4takeEi+7@/src/a.c:9\n"
			 "    <unwind failure>\n]: 1\n");
	assert_folds(&lines, "--lines", "[truncated];Pool::take (a.c:9);add (a.c:3) 1\n");
	assert_folds(&lines, "--no-inline", "[truncated];Pool::take 1\n");
}

TEST(a_stack_with_no_count_is_left_out_with_a_warning)
{
	TEXT_FILE(text, "@a[\n    f+1\n]: 2\n@b[\n    f+1\n]: \n[2, 4)   1 |@@@@|\n@a[\n    g+1\n");
	assert_folds(&text, "", "f 2\n");
	assert_warns(&text, "", "2 stacks were left out");
	assert_refused(&text, "--strict", "strict");
	TEXT_FILE(only, "@[\n    f+1\n]: -3\n");
	assert_refused(&only, "", "no stack has a count");
	TEXT_FILE(none, "Attaching 2 probes...\n@[bash]: 3\n");
	assert_refused(&none, "", "bpftrace output with no stacks");
	TEXT_FILE(json, "{\"type\": \"attached_probes\", \"data\": {\"probes\": 1}}\n");
	assert_refused(&json, "", "bpftrace's JSON");
}

TEST(bcc_profile_is_running_time_with_or_without_modules_and_addresses)
{
	TEXT_FILE(text,
		  "Sampling at 100 Hertz of all threads by user + kernel stack for 5 secs.\n\n"
		  "    vfs_read+0x5 [kernel]\n    add [app]\n    [unknown] [libc.so.6]\n"
		  "    -                web 1 (7)\n        1\n\n"
		  "    0xffffffff81000010 vfs_read+0x5 [kernel]\n    --\n"
		  "    0x0000000000401000 add+0x4 [app]\n"
		  "    #2  0x00007f0000001000 (/lib/libc.so.6+0x1000)\n"
		  "    -                web 1 (7)\n        2\n\n"
		  "    b'run(int) [clone .cold]'\n    [Missed User Stack]\n"
		  "    -                b'db' (8)\n        4\n");
	assert_folds(&text, "--strict --kernel --pid --unit us",
		     "db-8;[truncated];run 40000\n"
		     "web 1-7;[libc.so.6];add;vfs_read_[k] 30000\n");
}

TEST(bcc_offcputime_is_waiting_and_never_running)
{
	TEXT_FILE(text, "Tracing off-CPU time (us) of all threads by user + kernel stack.\n"
			"    schedule\n    read\n    -                app (7)\n        1500\n");
	assert_folds(&text, "--off-cpu", "app;read;schedule;[blocked] 1500\n");
	assert_refused(&text, "--on-cpu", "--off-cpu");
}

TEST(the_waker_of_offwaketime_is_not_read_as_calls)
{
	TEXT_FILE(text, "Tracing blocked time (us) by user + kernel off-CPU and waker stack.\n"
			"    waker:           db 8\n    write\n    try_to_wake_up\n"
			"    --               --\n    schedule\n    read\n"
			"    target:          app 7\n        30\n\n"
			"    waker:           db\n    ffffffff81000020 try_to_wake_up\n"
			"    -                -\n    ffffffff81000010 schedule\n"
			"    target:          old\n        5\n");
	assert_folds(&text, "--off-cpu",
		     "app;read;schedule;[blocked] 30\nold;schedule;[blocked] 5\n");
	assert_warns(&text, "--off-cpu", "wakers are left out");
}

TEST(bcc_stackcount_adds_up_its_intervals)
{
	TEXT_FILE(text, "Tracing 1 functions for \"c:malloc\"... Hit Ctrl-C to end.\n\n12:00:01\n"
			"  malloc\n  main\n    app [7]\n    3\n\n12:00:02\n"
			"  malloc\n  main\n    app [7]\n    4\n\nDetaching...\n");
	assert_folds(&text, "--strict --event calls", "app;main;malloc 7\n");
	TEXT_FILE(no_banner, "  malloc\n  main\n    3\n");
	assert_folds(&no_banner, "", "main;malloc 3\n");
}

TEST(only_the_last_report_of_memleak_counts)
{
#define REPORT "[11:16:33] Top 10 stacks with outstanding allocations:\n"
	TEXT_FILE(
		text,
		"Attaching to pid 7, Ctrl+C to quit.\n" REPORT
		"\t80 bytes in 5 allocations from stack\n\t\tfreed+0x6d [app]\n" REPORT
		"\taddr = 948cd0 size = 16\n"
		"\t16 bytes in 1 allocations from stack\n"
		"\t\t0x0000000000401000\tgrow+0x6d [app]\n\t\t0x0000000000401100\tmain+0x4 [app]\n"
		"32 bytes in 2 allocations from stack\n"
		"\t0 [<0000000000401000>] grow+0x6d /src/a.c:3\n"
		"\t1 [<0000000000401200>] <null sym>\n");
	assert_folds(&text, "--strict --lines", "[unknown];grow (a.c:3) 32\nmain;grow 16\n");
	assert_warns(&text, "", "last report");
	TEXT_FILE(freed, REPORT "\t80 bytes in 5 allocations from stack\n\t\tf [app]\n" REPORT);
	assert_refused(&freed, "", "last report has no allocations");
}

TEST(dtrace_takes_keys_on_either_side_and_no_probe_for_one)
{
	TEXT_FILE(text, "dtrace: description 'profile-99 ' matched 2 probes\n"
			"CPU     ID                    FUNCTION:NAME\n"
			"  0  64091                         :tick-1s \n\n"
			"  web 1                                             7\n"
			"              genunix`read+0x20\n\n"
			"              libc.so.1`_read+0x7\n              0x7f12\n"
			"                3\n"
			"              app`_ZN4Pool4takeEi+0x8\n              app`0x401000\n"
			"  db                                                5\n");
	assert_folds(&text, "--strict --kernel",
		     "db;[app];Pool::take 5\nweb 1;[unknown];_read;read_[k] 3\n");
	FOLDING(folding, &text, "");
	assert_null(strstr(buffer_text(&folding.warnings), "aggregations"));
}

TEST(dtrace_aggregations_that_were_added_up_get_a_warning)
{
	TEXT_FILE(text, "\n              app`grow+0x8\n             4096\n"
			"\n              app`grow+0x8\n                2\n");
	assert_folds(&text, "", "grow 4098\n");
	assert_warns(&text, "", "several aggregations");
}

TEST(folded_lines_after_a_banner_stay_folded_lines)
{
	TEXT_FILE(text, "Attaching 1 probe...\napp;main;read 3\napp;main 4\n");
	assert_folds(&text, "", "app;main 4\napp;main;read 3\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bpftrace_puts_the_kernel_inside_whichever_key_comes_first),
		cmocka_unit_test(bpftrace_keys_are_a_name_two_ids_and_then_frames),
		cmocka_unit_test(each_bpftrace_map_with_stacks_is_an_event),
		cmocka_unit_test(bpftrace_frames_in_each_mode),
		cmocka_unit_test(a_stack_with_no_count_is_left_out_with_a_warning),
		cmocka_unit_test(bcc_profile_is_running_time_with_or_without_modules_and_addresses),
		cmocka_unit_test(bcc_offcputime_is_waiting_and_never_running),
		cmocka_unit_test(the_waker_of_offwaketime_is_not_read_as_calls),
		cmocka_unit_test(bcc_stackcount_adds_up_its_intervals),
		cmocka_unit_test(only_the_last_report_of_memleak_counts),
		cmocka_unit_test(dtrace_takes_keys_on_either_side_and_no_probe_for_one),
		cmocka_unit_test(dtrace_aggregations_that_were_added_up_get_a_warning),
		cmocka_unit_test(folded_lines_after_a_banner_stay_folded_lines),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
