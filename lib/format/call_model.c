#include "lib/format/call_model.h"

int call_model_reset(struct call_model *model)
{
	model->frames.count = model->stacks.count = model->calls.count = 0;
	TRY(vector_resize(&model->frames, 1));
	TRY(vector_resize(&model->stacks, 1));
	return vector_resize(&model->calls, 1);
}

void call_model_deinit(struct call_model *model)
{
	vector_deinit(&model->frames);
	vector_deinit(&model->stacks);
	vector_deinit(&model->calls);
}

/* Moves the call that `link` points to to the head of the caller's list, and gives its callee. */
static uint32_t move_to_front(struct call_model *model, uint32_t caller, uint32_t *link)
{
	uint32_t *head = &model->frames.items[caller].latest_call;
	uint32_t id = *link;
	struct model_call *call = &model->calls.items[id];
	*link = call->next;
	call->next = *head;
	*head = id;
	return call->callee;
}

int call_model_rank_of(struct call_model *model, uint32_t caller, uint32_t callee)
{
	uint32_t *link = &model->frames.items[caller].latest_call;
	for (int rank = 0; *link && rank < CALL_RANKS; rank++) {
		if (model->calls.items[*link].callee == callee) {
			move_to_front(model, caller, link);
			return rank;
		}
		link = &model->calls.items[*link].next;
	}
	return -1;
}

uint32_t call_model_callee_at(struct call_model *model, uint32_t caller, uint64_t rank)
{
	if (rank >= CALL_RANKS)
		return 0;
	uint32_t *link = &model->frames.items[caller].latest_call;
	for (; *link && rank; rank--)
		link = &model->calls.items[*link].next;
	return *link ? move_to_front(model, caller, link) : 0;
}

int call_model_add_call(struct call_model *model, uint32_t caller, uint32_t callee)
{
	uint32_t *head = &model->frames.items[caller].latest_call;
	TRY(vector_append(&model->calls, (struct model_call){callee, *head}));
	*head = (uint32_t)model->calls.count - 1;
	return 0;
}
