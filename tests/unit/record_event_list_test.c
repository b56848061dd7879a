/* Event lists and cAdvisor's JSON, resolved over the sysfs and tracefs of made-up machines. */
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>

#include "record/event_list/event_list.h"
#include "tests/support/unit.h"

/* A CPU for libpfm4 to pretend that it is on. */
#ifdef __aarch64__
#define VENDOR_PMU "arm_ac57"
#define VENDOR_EVENT "INST_RETIRED"
#define VENDOR_CODE 0x08
#else
#define VENDOR_PMU "ix86arch"
#define VENDOR_EVENT "INSTRUCTION_RETIRED"
#define VENDOR_CODE 0xc0
#endif

static char root[64];
static struct event_catalog catalog;
static struct event_list list;
static struct error error;

static void put(const char *name, const char *text)
{
	char path[256];
	(void)snprintf(path, sizeof(path), "%s", name);
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	AUTO_FCLOSE FILE *file = fopen(path, "we");
	assert_true(file && fprintf(file, "%s\n", text) > 0);
}

static void put_in(const char *pmu, const char *name, const char *text)
{
	char path[256];
	(void)snprintf(path, sizeof(path), "sysfs/%s/%s", pmu, name);
	put(path, text);
}

static void put_core(const char *pmu, const char *type)
{
	put_in(pmu, "type", type);
	put_in(pmu, "format/event", "config:0-7,32-35");
	put_in(pmu, "format/umask", "config:8-15");
	put_in(pmu, "format/inv", "config:23");
	put_in(pmu, "format/ldlat", "config1:0-15");
	put_in(pmu, "events/mem-loads", "event=0xcd,umask=0x1,ldlat=3");
	put_in(pmu, "events/by-port", "event=0xa1,umask=?");
}

static void put_memory_controller(const char *pmu, const char *type)
{
	put_in(pmu, "type", type);
	put_in(pmu, "cpumask", "0,28");
	put_in(pmu, "format/event", "config:0-7");
	put_in(pmu, "format/umask", "config:8-15");
	put_in(pmu, "events/reads", "event=0x04,umask=0x03");
	put_in(pmu, "events/reads.scale", "6.103515625e-5");
	put_in(pmu, "events/reads.unit", "MiB");
}

static int open_tracefs(void)
{
	return open("tracefs", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static int refuse_tracefs(void)
{
	return -EACCES;
}

static int make_machine(void **state UNUSED)
{
	(void)snprintf(root, sizeof(root), "/tmp/flamerec-sysfs-XXXXXX");
	if (!mkdtemp(root) || chdir(root))
		return -1;
	catalog = (struct event_catalog){.sysfs = "sysfs", .open_tracefs = open_tracefs};
	put("tracefs/events/sched/sched_switch/id", "316");
	put("tracefs/events/sched/enable", "0");
	put("sysfs/broken/type", "none");
	put_memory_controller("uncore_imc_0", "14");
	put_memory_controller("uncore_imc_1", "15");
	put_memory_controller("uncore_imc_10", "16");
	put_in("uncore_imc_free_running_0", "type", "17");
	put_in("uncore_imc_free_running_0", "cpumask", "0");
	return 0;
}

static void make_hybrid(void)
{
	put_core("cpu_core", "4");
	put_in("cpu_core", "cpus", "0-7");
	put_core("cpu_atom", "10");
	put_in("cpu_atom", "cpus", "8-15");
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int kind UNUSED,
			struct FTW *place UNUSED)
{
	return remove(path);
}

static int remove_machine(void **state UNUSED)
{
	event_list_deinit(&list);
	event_catalog_deinit(&catalog);
	return chdir("/") || nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static const struct listed_event *parse(const char *text)
{
	event_list_deinit(&list);
	assert_ok(event_list_parse(&list, &catalog, text, &error), &error);
	return list.events.items;
}

static void assert_code(const struct listed_event *event, size_t index, uint32_t type,
			uint64_t config)
{
	assert_true(index < event->codes.count);
	assert_int_equal(event->codes.items[index].type, type);
	assert_int_equal(event->codes.items[index].config[0], config);
}

static void assert_refused(const char *text, const char *part)
{
	event_list_deinit(&list);
	assert_true(event_list_parse(&list, &catalog, text, &error) < 0);
	assert_contains(error.message, part);
}

TEST(generic_raw_and_tracepoint_names)
{
	const struct listed_event *events =
		parse("cpu-cycles:u, dTLB-store-misses:k,cs,r1a8:upp,sched:sched_switch");
	assert_int_equal(list.events.count, 5);
	assert_code(&events[0], 0, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	assert_code(&events[1], 0, PERF_TYPE_HW_CACHE,
		    PERF_COUNT_HW_CACHE_DTLB | PERF_COUNT_HW_CACHE_OP_WRITE << 8 |
			    PERF_COUNT_HW_CACHE_RESULT_MISS << 16);
	assert_code(&events[2], 0, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
	assert_code(&events[3], 0, PERF_TYPE_RAW, 0x1a8);
	assert_code(&events[4], 0, PERF_TYPE_TRACEPOINT, 316);
	assert_int_equal(listed_event_source(&events[0]).flags, SOURCE_NO_KERNEL);
	assert_int_equal(listed_event_source(&events[1]).flags, SOURCE_NO_USER);
	assert_int_equal(events[3].precise, 2);
	assert_true(listed_event_needs_kernel(&events[2]) &&
		    !listed_event_needs_kernel(&events[0]));
}

TEST(groups_share_a_leader_and_a_modifier)
{
	const struct listed_event *events =
		parse("cs,{cycles,instructions}:uS,faults,{cycles,cs}:S");
	assert_int_equal(event_list_group_end(&list, 1), 3);
	assert_int_equal(events[3].leader, 3);
	assert_string_equal(events[2].name, "instructions:u");
	assert_string_equal(events[4].name, "cycles");
	assert_true(events[1].user && events[2].user && !events[3].user);
}

TEST(default_is_node_exporters_list)
{
	const struct listed_event *events = parse("default");
	assert_int_equal(list.events.count, 30);
	assert_true(events[29].optional);
	assert_int_equal(event_list_group_end(&list, 0), 2);
}

TEST(terms_follow_the_format_files)
{
	put_core("cpu", "4");
	const struct listed_event *events = parse(
		"cpu/event=0x1c2,umask=3,inv/u,cpu/mem-loads,ldlat=30,name=slow/,mem-loads,cpu/by-port,umask=2/");
	assert_code(&events[0], 0, 4, 0x1008003c2);
	assert_true(events[0].user);
	assert_code(&events[1], 0, 4, 0x1cd);
	assert_int_equal(events[1].codes.items[0].config[1], 30);
	assert_string_equal(events[1].name, "slow");
	assert_int_equal(events[2].codes.items[0].config[1], 3);
	assert_code(&events[3], 0, 4, 0x2a1);
	assert_null(events[0].codes.items[0].pmu);
}

TEST(an_uncore_event_is_on_each_box_of_its_family)
{
	static const char *const spellings[] = {"uncore_imc/reads/", "imc/reads/", "reads"};
	for (size_t i = 0; i < ARRAY_LENGTH(spellings); i++) {
		const struct listed_event *event = parse(spellings[i]);
		assert_int_equal(event->codes.count, 3);
		assert_code(event, 2, 16, 0x304);
		assert_true(event->uncore && cpu_list_has(&event->codes.items[0].pmu->cpus, 28));
		assert_string_equal(event->scale, "6.103515625e-5");
		assert_string_equal(event->label, "MiB");
	}
	assert_int_equal(parse("uncore_imc_1/reads/")->codes.count, 1);
}

TEST(a_hybrid_machine_has_a_code_for_each_core_type)
{
	make_hybrid();
	const struct listed_event *events =
		parse("{instructions,faults},r3c,mem-loads,cpu_atom/cycles/");
	assert_code(&events[0], 0, PERF_TYPE_HARDWARE, 10ULL << 32 | PERF_COUNT_HW_INSTRUCTIONS);
	assert_code(&events[0], 1, PERF_TYPE_HARDWARE, 4ULL << 32 | PERF_COUNT_HW_INSTRUCTIONS);
	assert_code(&events[2], 0, 10, 0x3c);
	assert_code(&events[2], 1, 4, 0x3c);
	assert_int_equal(events[3].codes.count, 2);
	assert_int_equal(events[4].codes.count, 1);
	assert_code(&events[4], 0, PERF_TYPE_HARDWARE, 10ULL << 32);

	const struct pmu *pmu;
	struct perf_event_attr attr = {0};
	assert_true(event_list_group_pmu(&list, 0, 1, &pmu));
	assert_string_equal(pmu->name, "cpu_core");
	assert_true(listed_event_encode(&events[1], pmu, &attr));
	assert_false(listed_event_encode(&events[4], pmu, &attr));
	assert_false(event_list_group_pmu(&list, 0, 2, &pmu));
}

TEST(one_core_type_is_not_hybrid)
{
	put_core("armv8_pmuv3_0", "8");
	put_in("armv8_pmuv3_0", "cpus", "0-3");
	const struct listed_event *event = parse("cycles");
	assert_int_equal(event->codes.count, 1);
	assert_code(event, 0, PERF_TYPE_HARDWARE, 0);
}

TEST(vendor_names_come_from_libpfm4)
{
	const struct listed_event *event = parse(VENDOR_EVENT ":u");
	assert_int_equal(event->codes.items[0].type, PERF_TYPE_RAW);
	assert_int_equal(event->codes.items[0].config[0] & 0xff, VENDOR_CODE);
	assert_true(event->user && !event->kernel);
	assert_refused(VENDOR_EVENT "S", "did you mean '" VENDOR_EVENT);
}

TEST(a_tracepoint_out_of_reach_is_no_mistake)
{
	catalog.open_tracefs = refuse_tracefs;
	assert_int_equal(parse("sched:sched_switch")->unreachable, -EACCES);
}

TEST(mistakes_are_named)
{
	static const char *const cases[][2] = {
		{"cylces", "did you mean 'cycles'"},
		{"page_faults", "did you mean 'page-faults'"},
		{"sched:sched_swich", "did you mean 'sched:sched_switch'"},
		{"sched_switch", "did you mean 'sched:sched_switch'"},
		{"cpu/umsak=1/", "did you mean 'umask'"},
		{"cpus/event=1/", "did you mean 'cpu'"},
		{"zzzzzzzzzzzz", "--list-events"},
		{"sched:enable", "unknown event"},
		{"..:..", "unknown event"},
		{"broken/config=1/", "no PMU 'broken'"},
		{"cpu/umask=256/", "does not fit its 8 bits"},
		{"cpu/umask=-1/", "not a number"},
		{"cpu/by-port/", "add umask=N"},
		{"cpu/event=1", "closing '/'"},
		{"cycles:x", "modifiers"},
		{"{cycles:k,cs}:u", "give only one"},
		{"{cycles", "lacks its '}'"},
		{"{cycles,{cs}}", "cannot hold another"},
		{"{cycles,reads}", "uncore"},
		{"{default}", "outside the braces"},
		{"cycles}", "expected a comma"},
		{"cs,,cs", "missing before"},
		{"", "missing at the end"},
	};
	put_core("cpu", "4");
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
		assert_refused(cases[i][0], cases[i][1]);
}

TEST(every_prefix_of_a_list_parses_or_says_why)
{
	char text[] = "{cpu/event=0x3c,inv/,cs}:u, imc/reads/,sched:sched_switch:k";
	make_hybrid();
	for (size_t length = strlen(text); length-- > 0; event_list_deinit(&list)) {
		text[length] = error.message[0] = '\0';
		if (event_list_parse(&list, &catalog, text, &error))
			assert_true(*error.message);
	}
}

/* Single quotes stand for double ones. */
static int parse_json(const char *text)
{
	char json[1024];
	(void)snprintf(json, sizeof(json), "%s", text);
	for (char *quote = json; (quote = strchr(quote, '\''));)
		*quote = '"';
	event_list_deinit(&list);
	return event_list_parse_cadvisor(&list, &catalog, json, strlen(json), &error);
}

TEST(cadvisor_groups_and_custom_events)
{
	assert_ok(
		parse_json(
			"\xef\xbb\xbf{'core': {'events': [['cycles', 'retired'], 'cs'],"
			"'custom_events': [{'type': 4, 'config': ['0x5300c0', '7'], 'name': 'retired'}]},\r\n"
			"'uncore': {'events': ['uncore_imc/reads', 'uncore_imc/writes', 'typed', 'absent/x'],"
			"'custom_events': [{'config': ['0xc04'], 'name': 'uncore_imc/writes'},"
			"{'type': 15, 'note': 'ignored', 'config': [1], 'name': 'typed'}]}}"),
		&error);
	const struct listed_event *events = list.events.items;
	assert_int_equal(list.events.count, 7);
	assert_int_equal(event_list_group_end(&list, 0), 2);
	assert_code(&events[1], 0, 4, 0x5300c0);
	assert_int_equal(events[1].codes.items[0].config[1], 7);
	assert_code(&events[3], 2, 16, 0x304);
	assert_code(&events[4], 2, 16, 0xc04);
	assert_true(events[5].uncore && events[5].codes.count == 1);
	assert_int_equal(events[6].unreachable, -ENODEV);
}

TEST(an_unknown_cadvisor_event_costs_only_its_group)
{
	assert_ok(parse_json("{'core': {'events': [['cs', 'OTHER_CPU', 'faults'], ['cycles', 'cs'],"
			     "'" VENDOR_EVENT ":OTHER_MASK']},"
			     "'uncore': {'events': [['imc/raeds', 'imc/reads'], 'imc/reads']}}"),
		  &error);
	assert_int_equal(list.events.count, 3);
	assert_string_equal(list.events.items[0].name, "cycles");
	assert_int_equal(event_list_group_end(&list, 0), 2);
	assert_string_equal(list.events.items[2].name, "imc/reads");
	assert_int_equal(list.left_out.count, 3);
	assert_contains(list.left_out.items[0], "core.events[0][1]: unknown event 'OTHER_CPU'");
	assert_contains(list.left_out.items[1], "core.events[2]: unknown event");
	assert_contains(list.left_out.items[2], "uncore.events[0][0]");
}

TEST(cadvisor_errors_name_their_place)
{
	static const char *const cases[][2] = {
		{"{'core':\n {'events': [,]}}", "line 2, column"},
		{"[]", "expected an object"},
		{"", "it is empty"},
		{"{'core': {'events': ['a'], 'custom_events': [{'name': 'a', 'config': [1]}]}}",
		 "such as 4"},
		{"{}", "lists no events"},
		{"\xff\xfe{", "UTF-16"},
		{"{'cores': {}}", "did you mean 'core'"},
		{"{'core': {'event': []}}", "core: unknown key 'event'"},
		{"{'core': {'events': 'cs'}}", "core.events: expected an array"},
		{"{'core': {'events': ['cs', []]}}", "core.events[1]: the group is empty"},
		{"{'core': {'events': [['cs', 4]]}}",
		 "core.events[0][1]: expected an event's name"},
		{"{'core': {'events': [['OTHER_CPU', 4], 'cs']}}", "core.events[0][1]: expected"},
		{"{'core': {'events': ['OTHER_CPU', 'absent/x']}}", "nothing in it can be counted"},
		{"{'uncore': {'events': ['imc/raeds']}}",
		 "uncore.events[0]: uncore_imc_0 has no term"},
		{"{'core': {'custom_events': [{'name': 'a', 'config': ['0xZ']}]}}",
		 "core.custom_events[0]: config[0]"},
		{"{'uncore': {'events': ['a'], 'custom_events': [{'name': 'a', 'config': [1]}]}}",
		 "uncore.events[0]: 'a' needs a \"type\""},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		assert_true(parse_json(cases[i][0]) < 0);
		assert_contains(error.message, cases[i][1]);
	}
}

#define ON_A_MACHINE(test) cmocka_unit_test_setup_teardown(test, make_machine, remove_machine)

int main(void)
{
	setenv("LIBPFM_FORCE_PMU", VENDOR_PMU, 1);
	const struct CMUnitTest tests[] = {
		ON_A_MACHINE(generic_raw_and_tracepoint_names),
		ON_A_MACHINE(groups_share_a_leader_and_a_modifier),
		ON_A_MACHINE(default_is_node_exporters_list),
		ON_A_MACHINE(terms_follow_the_format_files),
		ON_A_MACHINE(an_uncore_event_is_on_each_box_of_its_family),
		ON_A_MACHINE(a_hybrid_machine_has_a_code_for_each_core_type),
		ON_A_MACHINE(one_core_type_is_not_hybrid),
		ON_A_MACHINE(vendor_names_come_from_libpfm4),
		ON_A_MACHINE(a_tracepoint_out_of_reach_is_no_mistake),
		ON_A_MACHINE(mistakes_are_named),
		ON_A_MACHINE(every_prefix_of_a_list_parses_or_says_why),
		ON_A_MACHINE(cadvisor_groups_and_custom_events),
		ON_A_MACHINE(an_unknown_cadvisor_event_costs_only_its_group),
		ON_A_MACHINE(cadvisor_errors_name_their_place),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
