#include "lib/import/perf_data/tracing_data.h"

#include "base/buffer.h"
#include "base/text_line.h"

#define MAGIC "\027\010\104tracing"

/* A format opens with "name: NAME" and "ID: NUMBER". */
static int take_format(struct tracing_data *data, const char *system, struct cursor format,
		       uint64_t *unread)
{
	struct cursor rest = format;
	struct cursor name;
	struct cursor id;
	if (!text_line_next(&rest, &name) || !text_line_starts_with(name, "name: ") ||
	    !text_line_next(&rest, &id) || !text_line_starts_with(id, "ID: ")) {
		++*unread;
		return 0;
	}
	cursor_bytes(&name, strlen("name: "));
	cursor_bytes(&id, strlen("ID: "));
	CLEANUP(buffer_deinit) struct buffer full_name = {0};
	buffer_printf(&full_name, "%.100s:%.*s", system, (int)MIN(name.left, 200), name.at);
	TRY(buffer_status(&full_name));
	uint32_t text;
	TRY(string_pool_add(&data->texts, (const char *)format.at, format.left, &text));
	struct recorded_tracepoint tracepoint = {
		.name = string_pool_copy(&data->texts, buffer_text(&full_name)),
		.format = string_pool_text(&data->texts, text),
	};
	while (id.left)
		tracepoint.id = 10 * tracepoint.id + cursor_u8(&id) - '0';
	return tracepoint.name ? vector_append(&data->tracepoints, tracepoint) : -ENOMEM;
}

static int take_system(struct tracing_data *data, const char *system, struct cursor *section,
		       uint64_t *unread)
{
	for (uint32_t left = cursor_u32(section); left && !section->failed; left--)
		TRY(take_format(data, system, cursor_slice(section, cursor_u64(section)), unread));
	return 0;
}

int tracing_data_read(struct tracing_data *data, struct cursor section, uint64_t *unread)
{
	if (!text_line_starts_with(section, MAGIC))
		cursor_fail(&section);
	cursor_string(&section); /* the magic, then a version */
	cursor_u16(&section);	 /* the byte order, and the size of a long */
	cursor_u32(&section);	 /* the size of a page */
	/* header_page and header_event describe ftrace's own ring. */
	for (int i = 0; i < 2; i++) {
		cursor_string(&section);
		cursor_bytes(&section, cursor_u64(&section));
	}
	TRY(take_system(data, "ftrace", &section, unread));
	for (uint32_t left = cursor_u32(&section); left && !section.failed; left--)
		TRY(take_system(data, cursor_string(&section), &section, unread));
	*unread += section.failed;
	return 0;
}

const struct recorded_tracepoint *tracing_data_find(const struct tracing_data *data,
						    const struct perf_event_attr *attr)
{
	if (attr->type != PERF_TYPE_TRACEPOINT)
		return NULL;
	vector_for_each(tracepoint, &data->tracepoints)
		if (tracepoint->id == attr->config)
			return tracepoint;
	return NULL;
}

void tracing_data_deinit(struct tracing_data *data)
{
	vector_deinit(&data->tracepoints);
	string_pool_deinit(&data->texts);
}
