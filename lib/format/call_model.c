#include "lib/format/call_model.h"

int call_model_reset(struct call_model *model)
{
	model->frames.count = model->callers.count = model->stacks.count = model->calls.count = 0;
	model->chains.count = 0;
	TRY(call_model_add_frame(model, 0, 0));
	TRY(vector_resize(&model->chains, 1));
	TRY(vector_resize(&model->stacks, 1));
	return vector_resize(&model->calls, 1);
}

void call_model_deinit(struct call_model *model)
{
	vector_deinit(&model->frames);
	vector_deinit(&model->callers);
	vector_deinit(&model->stacks);
	vector_deinit(&model->chains);
	vector_deinit(&model->calls);
}

int call_model_add_frame(struct call_model *model, uint32_t module, uint64_t address)
{
	TRY(vector_reserve(&model->callers, model->callers.count + 1));
	TRY(vector_append(&model->frames, (struct model_frame){address, module}));
	model->callers.items[model->callers.count++] = (struct model_caller){0};
	return 0;
}

/* Gives rank 0 to the callee at `link`. Its node is reused for the former rank 0, now rank 1. */
static uint32_t move_to_front(struct call_model *model, struct model_caller *caller, uint32_t *link)
{
	uint32_t id = *link;
	struct model_call *call = &model->calls.items[id];
	uint32_t callee = call->callee;
	*link = call->next;
	*call = (struct model_call){caller->latest, caller->earlier};
	*caller = (struct model_caller){callee, id};
	return callee;
}

int call_model_rank_of(struct call_model *model, uint32_t caller, uint32_t callee)
{
	struct model_caller *known = &model->callers.items[caller];
	if (known->latest == callee)
		return 0;
	uint32_t *link = &known->earlier;
	for (int rank = 1; *link && rank < CALL_RANKS; rank++) {
		if (model->calls.items[*link].callee == callee) {
			move_to_front(model, known, link);
			return rank;
		}
		link = &model->calls.items[*link].next;
	}
	return -1;
}

uint32_t call_model_callee_at(struct call_model *model, uint32_t caller, uint64_t rank)
{
	struct model_caller *known = &model->callers.items[caller];
	if (!rank || rank >= CALL_RANKS)
		return rank ? 0 : known->latest;
	uint32_t *link = &known->earlier;
	while (--rank && *link)
		link = &model->calls.items[*link].next;
	return *link ? move_to_front(model, known, link) : 0;
}

int call_model_add_call(struct call_model *model, uint32_t caller, uint32_t callee)
{
	struct model_caller *known = &model->callers.items[caller];
	if (known->latest) {
		TRY(vector_append(&model->calls,
				  (struct model_call){known->latest, known->earlier}));
		known->earlier = (uint32_t)model->calls.count - 1;
	}
	known->latest = callee;
	return 0;
}

static uint32_t depth_of(const struct call_model *model, uint32_t stack)
{
	const struct model_chain *chain = model->chains.items;
	for (size_t left = model->chains.count; left > 1; left -= left / 2)
		chain += chain[left / 2].first <= stack ? left / 2 : 0;
	return chain->depth + (stack - chain->first);
}

int call_model_add_stacks(struct call_model *model, uint32_t parent, const uint32_t *frames,
			  uint32_t count)
{
	uint32_t first = (uint32_t)model->stacks.count, depth = depth_of(model, parent);
	if (count > EVENT_DEPTH_MAX - depth)
		return -E2BIG;
	TRY(vector_reserve(&model->stacks, model->stacks.count + count));
	if (parent + 1 != first)
		TRY(vector_append(&model->chains, (struct model_chain){first, depth + 1}));
	memcpy(&model->stacks.items[first], frames, count * sizeof(*frames));
	model->stacks.count += count;
	return 0;
}
