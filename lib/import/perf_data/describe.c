#include "lib/import/perf_data/describe.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/cpu_list.h"
#include "base/shell.h"
#include "event/info.h"
#include "unwind/registers.h"

uint16_t describe_machine(const struct perf_header *header)
{
	const char *arch = header->arch;
	if (!arch)
		return UNWIND_HOST_MACHINE;
	if (!strcmp(arch, "x86_64") || (arch[0] == 'i' && strstr(arch, "86")))
		return EM_X86_64;
	return !strcmp(arch, "aarch64") || !strcmp(arch, "arm64") ? EM_AARCH64 : EM_NONE;
}

static size_t find_dashes(const struct perf_header *header)
{
	size_t at = 0;
	while (at < header->words.count && strcmp(header->words.items[at], "--") != 0)
		at++;
	return at;
}

/* The value of one of perf's flags, in any of its spellings, or NULL. */
static const char *flag_value(const struct perf_header *header, const char *letter,
			      const char *name)
{
	for (size_t at = 0, end = find_dashes(header); at < end; at++) {
		const char *word = header->words.items[at];
		if (!strcmp(word, letter) || !strcmp(word, name))
			return at + 1 < end ? header->words.items[at + 1] : NULL;
		if (!strncmp(word, letter, strlen(letter)))
			return word + strlen(letter);
		if (!strncmp(word, name, strlen(name)) && word[strlen(name)] == '=')
			return word + strlen(name) + 1;
	}
	return NULL;
}

bool describe_sees_all_tasks(const struct perf_header *header)
{
	return header->whole_cpus && !flag_value(header, "-G", "--cgroup");
}

static int tell(struct capture *capture, const char *key, const char *value, struct error *error)
{
	return value && *value ? capture_info(capture, key, value, error) : 0;
}

static int describe_command(struct capture *capture, const struct perf_header *header,
			    struct error *error)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	vector_for_each(word, &header->words) {
		if (text.size)
			buffer_add_u8(&text, ' ');
		shell_add_word(&text, *word);
	}
	TRY(buffer_status(&text));
	TRY(tell(capture, INFO_COMMAND, buffer_text(&text), error));
	size_t program = find_dashes(header) + 1;
	if (program < header->words.count)
		TRY(tell(capture, INFO_PROGRAM, header->words.items[program], error));
	return 0;
}

static int describe_target(struct capture *capture, const struct perf_header *header,
			   struct error *error)
{
	if (!header->whole_cpus)
		return 0;
	const char *cgroup = flag_value(header, "-G", "--cgroup");
	TRY(tell(capture, INFO_TARGET, cgroup ? "cgroup" : "system", error));
	TRY(tell(capture, INFO_CGROUP, cgroup, error));
	/* Without "--", the flag may be the command's own, as in `make -C DIR`. */
	const char *cpus = flag_value(header, "-C", "--cpu");
	CLEANUP(cpu_list_deinit) struct cpu_list list = {0};
	struct error ignored;
	if (cpus && cpu_list_parse(&list, cpus, &ignored) == 0)
		TRY(tell(capture, INFO_CPU_FILTER, cpus, error));
	return 0;
}

int describe_header(struct capture *capture, const struct perf_header *header, struct error *error)
{
	TRY(tell(capture, INFO_PRODUCER, "perf.data", error));
	TRY(tell(capture, INFO_ARCH, header->arch, error));
	TRY(tell(capture, INFO_KERNEL, header->release, error));
	TRY(tell(capture, INFO_HOST, header->host, error));
	TRY(tell(capture, INFO_CPU_MODEL, header->cpu_model, error));
	char text[48];
	if (header->cpus) {
		(void)snprintf(text, sizeof(text), header->cpus > 1 ? "0-%u" : "%u",
			       header->cpus - 1);
		TRY(tell(capture, INFO_CPUS, text, error));
	}
	if (header->anchor_clock) {
		(void)snprintf(text, sizeof(text), "%" PRIu64 " %" PRIu64, header->anchor_clock,
			       header->anchor_wall);
		TRY(tell(capture, INFO_CLOCK_ANCHOR, text, error));
	}
	TRY(describe_command(capture, header, error));
	return describe_target(capture, header, error);
}
