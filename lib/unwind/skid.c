#include "unwind/skid.h"

#include "lib/unwind/cpu.h"

enum {
	CALLS_MAX = 4, /* that a thread is expected to make during the skid */
};

/* Sets `function` to the extent of the code around `pc`, in the process. */
static void find_function(const struct unwind_input *input, uint64_t pc,
			  struct object_extent *function)
{
	struct unwind_site site = {.address = pc};
	if (input->find(input->context, pc, &site) && site.object &&
	    object_function(site.object, site.address, function)) {
		function->start += pc - site.address;
		function->end += pc - site.address;
	} else {
		*function = (struct object_extent){pc - MIN(pc, SKID_NEAR), pc + SKID_NEAR};
	}
}

static bool contains(struct object_extent function, uint64_t pc)
{
	return pc >= function.start && pc < function.end;
}

/* Whether the code just before `pc` has a direct call to the start of `function`. */
static bool has_just_called(const struct unwind_input *input, uint64_t pc,
			    struct object_extent function)
{
	const struct unwind_cpu *cpu =
		input->registers ? input->registers->cpu : cpu_of_task(input->machine, true);
	struct unwind_site site = {.address = pc};
	struct object_extent caller;
	if (!cpu || !input->find(input->context, pc, &site) || !site.object ||
	    !object_function(site.object, site.address, &caller))
		return false;
	for (uint64_t back = 0; back < MIN(site.address - caller.start, SKID_NEAR); back++) {
		uint64_t target;
		if (cpu->call_before(site.object, site.address - back, &target) == CALL_DIRECT &&
		    target + (pc - site.address) == function.start)
			return true;
	}
	return false;
}

struct unwind_skid unwind_undo_skid(const struct unwind_input *input, uint64_t precise_pc,
				    const struct unwind_frame *frames, uint32_t count)
{
	struct object_extent function;
	find_function(input, precise_pc, &function);
	if (contains(function, frames[0].pc))
		return (struct unwind_skid){.later_frames = 1};
	if (has_just_called(input, frames[0].pc, function))
		return (struct unwind_skid){.later_frames = 0};
	for (uint32_t at = 1; at < MIN(count, CALLS_MAX + 1); at++) {
		if (contains(function, frames[at].pc))
			return (struct unwind_skid){.later_frames = at + 1};
	}
	/* It has returned, and its caller may have made another call or returned too. */
	return (struct unwind_skid){.later_frames = 1, .has_gap = true};
}
