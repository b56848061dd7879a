#include "report/views/changes.h"

#include "profile/identity.h"
#include "report/views/function_rows.h"
#include "report/views/parts.h"

const char *changes_verdict(const struct profile_diff *diff, const struct diff_change *change)
{
	if (profile_diff_is_significant(diff, change))
		return change->after > change->before ? "grew" : "shrank";
	return profile_diff_exceeds_noise(diff, change) ? "with the total" : "noise";
}

json_t *changes_describe(const struct profile_diff *diff, const struct diff_change *change)
{
	json_int_t growth = (json_int_t)change->after - (json_int_t)change->before;
	return json_pack("{so so so so sI so sb sb ss}", "before", value_count(change->before),
			 "after", value_count(change->after), "before_ns",
			 parts_time(&diff->tree, change->before), "after_ns",
			 parts_time(&diff->tree, change->after), "change", growth, "change_percent",
			 change->before ? value_hundredths(diff_change_percent(change))
					: json_null(),
			 "beyond_noise", profile_diff_exceeds_noise(diff, change), "significant",
			 profile_diff_is_significant(diff, change), "verdict",
			 changes_verdict(diff, change));
}

json_t *changes_describe_function(const struct profile *profile, const struct profile_diff *diff,
				  const struct diff_function *function)
{
	const struct function_sum identity = {
		.label = function->label,
		.module = profile_label_module(profile, function->label),
	};
	return value_join(function_rows_identity(&identity),
			  changes_describe(diff, &function->change));
}

static json_t *count_significant(const struct profile_diff *diff)
{
	AUTO_FREE bool *seen = calloc(diff->tree.labels.count, sizeof(*seen));
	const struct diff_ranking *rankings[] = {&diff->by_self, &diff->by_total};
	uint64_t count = 0;
	for (size_t i = 0; seen && i < ARRAY_LENGTH(rankings); i++) {
		vector_for_each(function, &rankings[i]->all) {
			bool *counted = &seen[function->label - diff->tree.labels.items];
			count += function->significant && !*counted;
			*counted |= function->significant;
		}
	}
	return seen ? value_count(count) : NULL;
}

int changes_set_outcome(json_t *result, const struct profile *profile,
			const struct profile_diff *diff)
{
	const struct diff_function *worst = profile_diff_worst(diff, 0);
	TRY(value_set(result, "total", changes_describe(diff, &diff->nodes.items[0].total)));
	TRY(value_set(result, "significant_count", count_significant(diff)));
	return value_set(result, "worst",
			 worst ? changes_describe_function(profile, diff, worst) : json_null());
}

struct units_text changes_percent(const json_t *change)
{
	struct units_text text = {"gone"};
	if (!value_at(change, "change_percent"))
		return (struct units_text){"new"};
	if (value_count_at(change, "after"))
		(void)snprintf(text.text, sizeof(text.text), "%+.1f%%",
			       json_number_value(value_at(change, "change_percent")));
	return text;
}

void changes_add_summary(struct buffer *out, const json_t *change)
{
	bool timed = value_at(change, "after_ns");
	enum style style = timed ? STYLE_DURATION : STYLE_COUNT;
	buffer_printf(out, "%s -> %s (%s)",
		      page_number(change, timed ? "before_ns" : "before", style).text,
		      page_number(change, timed ? "after_ns" : "after", style).text,
		      changes_percent(change).text);
}

void changes_add_verdict(struct buffer *out, const json_t *result)
{
	const json_t *worst = value_at(result, "worst");
	if (worst) {
		buffer_printf(out, "Grew most: %s, ", value_text_at(worst, "unique_name"));
		changes_add_summary(out, worst);
	} else if (value_count_at(result, "significant_count")) {
		buffer_add_text(out, "No function grew by more than noise.");
	} else if (json_is_true(value_at(result, "total.beyond_noise"))) {
		buffer_add_text(out,
				"No function stands out: the total changed evenly, as it does with "
				"another amount of work, or a faster or busier machine.");
	} else {
		buffer_add_text(out, "Nothing changed by more than noise.");
	}
}
