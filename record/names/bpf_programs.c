#include "record/names/bpf_programs.h"

#include "base/text.h"
#include "record/names/bpf_call.h"

enum {
	FUNCTIONS_MAX = 256, /* in a program; the kernel's own limit */
	PROGRAMS_MAX = 8192,
};

static int add_name(struct bpf_programs *programs, const struct bpf_prog_info *info, uint32_t *id)
{
	char tag[2 * sizeof(info->tag) + 1], name[64];
	text_hex(tag, info->tag, sizeof(info->tag));
	(void)snprintf(name, sizeof(name), "bpf_prog_%s%s%.*s", tag, *info->name ? "_" : "",
		       (int)sizeof(info->name), info->name);
	return string_pool_add(&programs->names, name, strlen(name), id);
}

static int add_program(struct bpf_programs *programs, uint32_t id)
{
	union bpf_attr request = bpf_call_blank;
	request.prog_id = id;
	AUTO_CLOSE int fd = bpf_call(BPF_PROG_GET_FD_BY_ID, &request);
	uint64_t starts[FUNCTIONS_MAX] = {0};
	uint32_t sizes[FUNCTIONS_MAX] = {0};
	struct bpf_prog_info info;
	memset(&info, 0, sizeof(info));
	info.nr_jited_ksyms = info.nr_jited_func_lens = FUNCTIONS_MAX;
	info.jited_ksyms = (uintptr_t)starts;
	info.jited_func_lens = (uintptr_t)sizes;
	request = bpf_call_blank;
	request.info.bpf_fd = (uint32_t)fd;
	request.info.info_len = sizeof(info);
	request.info.info = (uintptr_t)&info;
	if (fd < 0 || bpf_call(BPF_OBJ_GET_INFO_BY_FD, &request))
		return 0;
	uint32_t name;
	TRY(add_name(programs, &info, &name));
	for (size_t i = 0; i < FUNCTIONS_MAX && starts[i]; i++)
		TRY(range_index_add(&programs->code, starts[i], sizes[i], name));
	return 0;
}

int bpf_programs_list(struct bpf_programs *programs)
{
	range_index_deinit(&programs->code);
	union bpf_attr request = bpf_call_blank;
	for (int i = 0; i < PROGRAMS_MAX && !bpf_call(BPF_PROG_GET_NEXT_ID, &request); i++) {
		TRY(add_program(programs, request.next_id));
		request.start_id = request.next_id;
	}
	return 0;
}

uint32_t bpf_programs_find(const struct bpf_programs *programs, uint64_t address)
{
	struct range_probe probe = {.address = address};
	return range_index_next(&programs->code, &probe) ? probe.id : 0;
}

void bpf_programs_deinit(struct bpf_programs *programs)
{
	range_index_deinit(&programs->code);
	string_pool_deinit(&programs->names);
}
