/* The copy of tracefs that a perf.data carries: each recorded tracepoint's `format` file. */
#include "base/buffer.h"
#include "base/text_line.h"
#include "lib/import/perf_data/header.h"

#define MAGIC "\027\010\104tracing"

/* A format opens with "name: NAME" and "ID: NUMBER". */
static int take_format(struct perf_header *header, const char *system, struct cursor format)
{
	struct cursor rest = format;
	struct cursor name;
	struct cursor id;
	if (!text_line_next(&rest, &name) || !text_line_starts_with(name, "name: ") ||
	    !text_line_next(&rest, &id) || !text_line_starts_with(id, "ID: ")) {
		header->unread++;
		return 0;
	}
	cursor_bytes(&name, strlen("name: "));
	cursor_bytes(&id, strlen("ID: "));
	CLEANUP(buffer_deinit) struct buffer full_name = {0};
	buffer_printf(&full_name, "%.100s:%.*s", system, (int)MIN(name.left, 200), name.at);
	TRY(buffer_status(&full_name));
	struct header_tracepoint tracepoint = {
		.name = string_pool_copy(&header->texts, buffer_text(&full_name)),
		.format = header_keep_text(header, format),
	};
	while (id.left)
		tracepoint.id = 10 * tracepoint.id + cursor_u8(&id) - '0';
	if (!tracepoint.name || !tracepoint.format)
		return -ENOMEM;
	return vector_append(&header->tracepoints, tracepoint);
}

static int take_system(struct perf_header *header, const char *system, struct cursor *section)
{
	for (uint32_t left = cursor_u32(section); left && !section->failed; left--)
		TRY(take_format(header, system, cursor_slice(section, cursor_u64(section))));
	return 0;
}

int header_take_tracing_data(struct perf_header *header, struct cursor section)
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
	TRY(take_system(header, "ftrace", &section));
	for (uint32_t left = cursor_u32(&section); left && !section.failed; left--)
		TRY(take_system(header, cursor_string(&section), &section));
	header->unread += section.failed;
	return 0;
}

const struct header_tracepoint *header_tracepoint(const struct perf_header *header,
						  const struct perf_event_attr *attr)
{
	if (attr->type != PERF_TYPE_TRACEPOINT)
		return NULL;
	vector_for_each(tracepoint, &header->tracepoints)
		if (tracepoint->id == attr->config)
			return tracepoint;
	return NULL;
}
