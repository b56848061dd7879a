#include "report/views/parts.h"

#include "base/text.h"
#include "profile/running.h"

json_t *parts_amount(const struct profile_tree *tree, uint64_t amount)
{
	uint64_t scale = MAX(tree->scale, 1);
	return value_count((amount + scale / 2) / scale);
}

json_t *parts_time(const struct profile_tree *tree, uint64_t amount)
{
	double ns = (double)amount / (double)MAX(tree->scale, 1) * tree->weights.ns_per_unit;
	return value_measured(tree->weights.ns_per_unit > 0,
			      ns < 0x1p63 ? (uint64_t)ns : INT64_MAX);
}

const char *parts_unit_name(const struct profile_weights *weights)
{
	return weights->unknown_meaning ? weights->label ?: "units"
					: profile_unit_name(weights->unit);
}

json_t *parts_weight(const struct profile_tree *tree)
{
	uint64_t total = tree->nodes.items[0].total;
	bool other_event = tree->query.weight == WEIGHT_ON_CPU && !tree->weights.unknown_meaning &&
			   !weights_measure_running(&tree->weights);
	return json_pack("{ss so ss so so so sb ss* so*}", "kind",
			 profile_weight_name(tree->query.weight), "event",
			 value_text(tree->weights.event), "unit",
			 profile_unit_name(tree->weights.unit), "total", parts_amount(tree, total),
			 "total_ns", parts_time(tree, total), "estimated",
			 value_count(tree->weights.estimated), "unknown_meaning",
			 tree->weights.unknown_meaning, "label", tree->weights.label, "other_event",
			 other_event ? json_true() : NULL);
}

const char *parts_weight_title(const json_t *weight)
{
	static const char *const titles[] = {
		[WEIGHT_ON_CPU] = "Running",
		[WEIGHT_OFF_CPU] = "Waiting",
		[WEIGHT_WALL] = "Running and waiting",
		[WEIGHT_WAKERS] = "Waits and their wakers",
		[WEIGHT_EVENT] = "Events",
		[WEIGHT_CRITICAL_PATH] = "Critical path",
	};
	if (json_is_true(value_at(weight, "unknown_meaning")))
		return "Weight";
	if (value_at(weight, "other_event"))
		return "Events";
	for (enum profile_weight kind = 0; kind < ARRAY_LENGTH(titles); kind++)
		if (!strcmp(value_text_at(weight, "kind"), profile_weight_name(kind)))
			return titles[kind];
	return "Events";
}

void parts_add_weight_total(struct buffer *out, const json_t *weight)
{
	const char *unit = value_text_at(weight, "unit");
	struct units_text time = page_number(weight, "total_ns", STYLE_DURATION);
	bool counted = !strcmp(unit, profile_unit_name(PROFILE_UNIT_SAMPLES)) ||
		       !strcmp(unit, profile_unit_name(PROFILE_UNIT_EVENTS));
	if (value_at(weight, "label")) {
		buffer_printf(out, "%s of %s/%s", page_number(weight, "total", STYLE_COUNT).text,
			      value_text_at(weight, "event"), value_text_at(weight, "label"));
		return;
	}
	if (json_is_true(value_at(weight, "unknown_meaning"))) {
		buffer_printf(out, "%s, in a unit that the input does not give",
			      page_number(weight, "total", STYLE_COUNT).text);
		return;
	}
	if (!counted) {
		bool is_path = !strcmp(value_text_at(weight, "kind"),
				       profile_weight_name(WEIGHT_CRITICAL_PATH));
		buffer_printf(out, "%s %s", time.text,
			      is_path ? "from start to end" : "over all threads");
		return;
	}
	/* Both units are plurals that end in "s". */
	buffer_printf(out, "%s %.*s", page_number(weight, "total", STYLE_COUNT).text,
		      (int)strlen(unit) - (value_count_at(weight, "total") == 1), unit);
	if (value_at(weight, "event"))
		buffer_printf(out, " of %s", value_text_at(weight, "event"));
	if (value_at(weight, "total_ns"))
		buffer_printf(out, " (%s)", time.text);
	if (value_count_at(weight, "estimated"))
		buffer_printf(out, ", of which %s estimated for time that was not sampled",
			      page_number(weight, "estimated", STYLE_COUNT).text);
}

void parts_print_weight(struct page *page, const json_t *weight)
{
	page_printf(page, "%s%s: ", page->text.size ? "\n" : "", parts_weight_title(weight));
	parts_add_weight_total(&page->text, weight);
	page_printf(page, "\n");
}

json_t *parts_warnings(const struct profile_warnings *warnings)
{
	AUTO_VALUE json_t *sentences = json_array();
	vector_for_each(sentence, &warnings->sentences)
		if (value_append(sentences, value_text(*sentence)) < 0)
			return NULL;
	return TAKE(sentences);
}

json_t *parts_moment(const struct profile *profile, uint64_t time)
{
	return value_count(time - MIN(time, profile->recording->origin));
}

static json_t *identify(const struct profile_thread *is)
{
	return json_pack("{so so so}", "pid", value_measured(is->pid, is->pid), "tid",
			 value_measured(is->tid, is->tid), "comm", value_text(is->comm));
}

json_t *parts_thread(const struct profile *profile, uint32_t thread)
{
	return identify(&profile->threads.items[thread]);
}

const char *parts_waker_kind(const struct sched_waker *waker)
{
	return waker->kind == SCHED_WAKER_INTERRUPT ? "interrupt" : "task";
}

struct profile_thread parts_waker_thread(const struct profile *profile,
					 const struct sched_waker *waker)
{
	if (waker->thread != SCHED_NO_THREAD)
		return profile->threads.items[waker->thread];
	enum label_marker marker = waker->kind == SCHED_WAKER_INTERRUPT
					   ? LABEL_MARKER_INTERRUPT
					   : LABEL_MARKER_UNKNOWN_WAKER;
	return (struct profile_thread){.comm = label_of_marker(marker).name};
}

json_t *parts_waker(const struct profile *profile, const struct sched_waker *waker)
{
	if (waker->kind == SCHED_WAKER_UNSEEN)
		return json_null();
	const struct profile_thread who = parts_waker_thread(profile, waker);
	return value_join(json_pack("{ss}", "kind", parts_waker_kind(waker)), identify(&who));
}

void parts_add_thread_name(struct buffer *out, const json_t *thread)
{
	buffer_add_text(out, value_text_at(thread, "comm"));
	if (value_at(thread, "tid"))
		buffer_printf(out, "/%s", page_number(thread, "tid", STYLE_ID).text);
}

struct build_id_text parts_build_id(const struct event_module *module)
{
	struct build_id_text result = {0};
	text_hex(result.text, module->build_id, MIN(module->build_id_size, EVENT_BUILD_ID_MAX));
	return result;
}

json_t *parts_stack(const struct profile *profile, uint32_t stack)
{
	if (!stack)
		return json_null();
	CLEANUP(profile_path_deinit) struct profile_path path = {0};
	if (profile_stack_path(profile, stack, &path) < 0)
		return NULL;
	AUTO_VALUE json_t *names = json_array();
	vector_for_each(label, &path.labels)
		if (value_append(names, value_text(profile->labels.items[*label].name)) < 0)
			return NULL;
	return TAKE(names);
}

const char *parts_stack_name(const json_t *stack, size_t depth)
{
	const char *name = json_string_value(json_array_get(stack, depth));
	return name ? name : "-";
}

void parts_print_recording(struct page *page, const json_t *result)
{
	const json_t *recording = value_at(result, "recording");
	size_t inputs = json_array_size(value_at(recording, "inputs"));
	page_line(page, "%s", value_text_at(recording, "subject"));
	if (inputs > 1)
		page_printf(page, "Merged from %zu files\n", inputs);
	if (!value_at(recording, "duration_ns"))
		return;
	page_printf(page, "Recorded for %s",
		    page_number(recording, "duration_ns", STYLE_DURATION).text);
	if (value_at(recording, "info.kernel"))
		page_printf(page, " on Linux %s, %s", value_text_at(recording, "info.kernel"),
			    value_text_at(recording, "info.arch"));
	if (value_count_at(result, "thread_count"))
		page_printf(page, "; %s %s", page_number(result, "thread_count", STYLE_COUNT).text,
			    value_count_at(result, "thread_count") == 1 ? "thread" : "threads");
	if (strcmp(value_text_at(recording, "info.exit_status"), "0") != 0 &&
	    value_at(recording, "info.exit_status"))
		page_printf(page, "; exit status %s", value_text_at(recording, "info.exit_status"));
	page_printf(page, "\n");
}

void parts_print_unlisted(struct page *page, uint64_t count)
{
	if (count)
		page_printf(page, "  (%s more; --limit 0 shows all)\n", units_count(count).text);
}

void parts_print_omitted(struct page *page, const json_t *result, const char *list_key,
			 const char *count_key)
{
	uint64_t all = value_count_at(result, count_key);
	size_t shown = json_array_size(value_at(result, list_key));
	parts_print_unlisted(page, all - MIN(shown, all));
}
