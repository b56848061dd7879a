#include "record/names/kernel_query.h"

#include "base/cleanup.h"
#include "record/names/bpf_call.h"

enum {
	HELPER_SNPRINTF = 165 /* older headers lack its name */
};

/* These maps have one element. */
static int use_element(enum bpf_cmd command, int map, void *value)
{
	uint32_t key = 0;
	union bpf_attr request = bpf_call_blank;
	request.map_fd = (uint32_t)map;
	request.key = (uintptr_t)&key;
	request.value = (uintptr_t)value;
	return bpf_call(command, &request);
}

static int create_map(uint32_t size, uint32_t flags)
{
	union bpf_attr request = bpf_call_blank;
	request.map_type = BPF_MAP_TYPE_ARRAY;
	request.key_size = sizeof(uint32_t);
	request.value_size = size;
	request.max_entries = 1;
	request.map_flags = flags;
	return bpf_call(BPF_MAP_CREATE, &request);
}

/* The verifier takes a format only from a map that can no longer change. */
static int create_format(void)
{
	char format[] = "%pS";
	AUTO_CLOSE int map = create_map(sizeof(format), BPF_F_RDONLY_PROG);
	union bpf_attr request = bpf_call_blank;
	request.map_fd = (uint32_t)map;
	if (map < 0 || use_element(BPF_MAP_UPDATE_ELEM, map, format) ||
	    bpf_call(BPF_MAP_FREEZE, &request))
		return -1;
	return take_fd(&map);
}

static int load_program(int format, int answers)
{
	/* snprintf(answers, size, format, &argument, 8), with the argument copied to the stack. */
	const struct bpf_insn code[] = {
		{BPF_LDX | BPF_MEM | BPF_DW, BPF_REG_1, BPF_REG_1, 0, 0},
		{BPF_STX | BPF_MEM | BPF_DW, BPF_REG_10, BPF_REG_1, -8, 0},
		{BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_VALUE, 0, answers},
		{0}, /* the offset within the value */
		{BPF_ALU64 | BPF_MOV, BPF_REG_2, 0, 0, KERNEL_QUERY_ANSWER_SIZE},
		{BPF_LD | BPF_DW, BPF_REG_3, BPF_PSEUDO_MAP_VALUE, 0, format},
		{0},
		{BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_4, BPF_REG_10, 0, 0},
		{BPF_ALU64 | BPF_ADD, BPF_REG_4, 0, 0, -8},
		{BPF_ALU64 | BPF_MOV, BPF_REG_5, 0, 0, 8},
		{BPF_JMP | BPF_CALL, 0, 0, 0, HELPER_SNPRINTF},
		{BPF_JMP | BPF_EXIT, 0, 0, 0, 0},
	};
	union bpf_attr request = bpf_call_blank;
	request.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT;
	request.insns = (uintptr_t)code;
	request.insn_cnt = ARRAY_LENGTH(code);
	/* The helper is for programs under a licence that is compatible with the GPL, as MIT is. */
	request.license = (uintptr_t) "Dual MIT/GPL";
	strcpy(request.prog_name, "flamerec_names");
	return bpf_call(BPF_PROG_LOAD, &request);
}

static void load(struct kernel_query *query)
{
	query->tried = true;
	AUTO_CLOSE int format = create_format();
	AUTO_CLOSE int answers = format < 0 ? -1 : create_map(KERNEL_QUERY_ANSWER_SIZE, 0);
	query->program = answers < 0 ? -1 : load_program(format, answers);
	query->loaded = query->program >= 0;
	if (query->loaded)
		query->answers = take_fd(&answers);
}

bool kernel_query_find(struct kernel_query *query, uint64_t address,
		       struct kallsyms_function *function)
{
	if (!query->tried)
		load(query);
	if (!query->loaded)
		return false;
	union bpf_attr request = bpf_call_blank;
	request.test.prog_fd = (uint32_t)query->program;
	request.test.ctx_in = (uintptr_t)&address;
	request.test.ctx_size_in = sizeof(address);
	/* The program gives what snprintf gave: the answer's size, or a negative errno. */
	return !bpf_call(BPF_PROG_TEST_RUN, &request) && request.test.retval &&
	       request.test.retval <= sizeof(query->answer) &&
	       !use_element(BPF_MAP_LOOKUP_ELEM, query->answers, query->answer) &&
	       kallsyms_parse_place(query->answer, address, function);
}

void kernel_query_deinit(struct kernel_query *query)
{
	if (query->loaded) {
		close(query->program);
		close(query->answers);
	}
	query->tried = query->loaded = false;
}
