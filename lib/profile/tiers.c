#include "profile/tiers.h"

#define PLAIN_TAG "JS:"

/* Returns what follows the tag that V8 begins a function's name with, or NULL. */
static const char *skip_tag(const char *name)
{
	static const char *const tags[] = {
		PLAIN_TAG, "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"};
	for (size_t i = 0; i < ARRAY_LENGTH(tags); i++) {
		size_t length = strlen(tags[i]);
		/* With a second colon, it is a namespace of C++. */
		if (!strncmp(name, tags[i], length) && name[length] != ':')
			return name + length;
	}
	return NULL;
}

/* An "o" before the mark is on-stack replacement, and a quote after it is specialised code. */
static const char *skip_mark(const char *rest)
{
	const char *mark = rest + (*rest == 'o');
	if (!*mark || !strchr("~^+*", *mark))
		return rest;
	return mark + 1 + (mark[1] == '\'');
}

bool tier_add_plain_name(struct buffer *out, const char *name)
{
	const char *rest = skip_tag(name);
	const char *plain = rest ? skip_mark(rest) : NULL;
	if (!plain || (plain == rest && !strncmp(name, PLAIN_TAG, strlen(PLAIN_TAG))))
		return false;
	buffer_add_text(out, PLAIN_TAG);
	buffer_add_text(out, plain);
	return true;
}

static int drop_tier(struct profile *profile, struct profile_label *label, const char **name,
		     struct buffer *text)
{
	buffer_clear(text);
	if (!tier_add_plain_name(text, *name))
		return 0;
	const char *plain = string_pool_copy(&profile->recording->strings, buffer_text(text));
	if (!plain)
		return -ENOMEM;
	*name = plain;
	label->tier_dropped = true;
	return buffer_status(text);
}

int profile_drop_tiers(struct profile *profile)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	vector_for_each(label, &profile->labels) {
		if (label->kind != LABEL_JIT && label->kind != LABEL_UNKNOWN)
			continue;
		TRY(drop_tier(profile, label, &label->name, &text));
		TRY(drop_tier(profile, label, &label->function, &text));
	}
	return 0;
}
