#include "report/views/fd_rows.h"

#include "event/info.h"
#include "report/analysis/fd_sums.h"
#include "report/text/table.h"
#include "report/text/width.h"
#include "report/views/parts.h"

enum {
	NOTABLE_UNKNOWN_PERCENT = 5
};

static json_t *peer_of(const struct profile *profile, const struct recording_fd *fd)
{
	if (!fd->is.peer_pid)
		return json_null();
	const char *comm =
		fd->peer == SCHED_NO_THREAD ? NULL : profile->threads.items[fd->peer].comm;
	return json_pack("{so so so}", "pid", value_count(fd->is.peer_pid), "comm",
			 value_text(comm), "others", value_count(fd->is.other_peers));
}

json_t *fd_rows_describe(const struct profile *profile, uint32_t id)
{
	const struct recording_fd *fd = recording_fds_get(&profile->recording->fds, id);
	return json_pack("{ss sb so so so}", "kind", fd_kind_name(fd->is.kind), "known",
			 fd_kind_is_named(fd->is.kind), "call", value_text(fd->is.call), "name",
			 value_text(fd->is.name), "peer", peer_of(profile, fd));
}

void fd_rows_add_text(struct buffer *out, const json_t *fd)
{
	if (!json_is_true(value_at(fd, "known"))) {
		buffer_add_text(out,
				value_at(fd, "call") ? "[unknown descriptor]" : "[call not seen]");
		return;
	}
	buffer_add_text(out, value_at(fd, "name") ? value_text_at(fd, "name")
						  : "[too many to tell apart]");
	const json_t *peer = value_at(fd, "peer");
	if (!peer)
		return;
	buffer_printf(out, ", other end in %s/%s",
		      value_at(peer, "comm") ? value_text_at(peer, "comm") : "process",
		      page_number(peer, "pid", STYLE_ID).text);
	if (value_count_at(peer, "others"))
		buffer_printf(out, " and %s more", page_number(peer, "others", STYLE_COUNT).text);
}

int fd_rows_add(const struct report *report, size_t limit, json_t *result)
{
	const char *how = recording_info(&report->recording, INFO_FDS);
	if (!how)
		return value_set(result, "waited_on", json_null());
	AUTO_VECTOR struct fd_sums sums = {0};
	TRY(fd_sums_build(&sums, &report->profile));
	AUTO_VALUE json_t *rows = json_array();
	for (size_t i = 0; i < MIN(sums.sums.count, limit); i++) {
		const struct fd_sum *sum = &sums.sums.items[i];
		json_t *figures = json_pack("{so sb so so so}", "comm", value_text(sum->comm),
					    "idle", sum->idle, "ns", value_count(sum->ns),
					    "percent", value_percent(sum->ns, sums.total_ns),
					    "waits", value_count(sum->count));
		TRY(value_append(rows,
				 value_join(fd_rows_describe(&report->profile, sum->fd), figures)));
	}
	return value_set(result, "waited_on",
			 json_pack("{so so so sb so so}", "ns", value_count(sums.total_ns),
				   "unknown_ns", value_count(sums.unknown_ns), "unknown_percent",
				   value_percent(sums.unknown_ns, sums.total_ns), "calls_traced",
				   !strcmp(how, INFO_FDS_TRACED), "descriptor_count",
				   value_count(sums.sums.count), "descriptors", TAKE(rows)));
}

/* A table would cut off the end, and a path says most there. */
static int drop_directories(json_t *row, size_t room)
{
	const char *text = value_text_at(row, "on"), *name = value_text_at(row, "name");
	const char *kept = text;
	if (*name != '/' || width_of(text) <= room)
		return 0;
	for (const char *slash; strlen("...") + width_of(kept) > room &&
				(slash = strchr(kept + 1, '/')) &&
				slash < text + strcspn(name, ",");)
		kept = slash;
	return kept == text ? 0 : value_set(row, "on", json_sprintf("...%s", kept));
}

static void print_rows(struct page *page, json_t *rows)
{
	static const struct column columns[] = {
		{"SHARE", "percent", STYLE_PERCENT, false},
		{"TIME", "ns", STYLE_DURATION, false},
		{"WAITS", "waits", STYLE_COUNT, false},
		{"THREAD", "thread", STYLE_TEXT, false},
		{"CALL", "call", STYLE_TEXT, false},
		{"KIND", "named_kind", STYLE_TEXT, false},
		{"ON", "on", STYLE_TEXT, false},
		{0},
	};
	AUTO_VALUE json_t *shown = json_array();
	for (size_t i = 0; i < json_array_size(rows); i++) {
		json_t *row = json_array_get(rows, i);
		CLEANUP(buffer_deinit) struct buffer thread = {0}, on = {0};
		buffer_printf(&thread, "%s%s", value_text_at(row, "comm"),
			      json_is_true(value_at(row, "idle")) ? " (idle)" : "");
		fd_rows_add_text(&on, row);
		json_t *cells = json_pack(
			"{so so sO*}", "thread", value_from_buffer(&thread), "on",
			value_from_buffer(&on), "named_kind",
			json_is_true(value_at(row, "known")) ? value_at(row, "kind") : NULL);
		page->text.failed |= value_append(shown, value_join(json_copy(row), cells)) < 0;
	}
	struct table table = {.columns = columns};
	table_measure(&table, shown);
	for (size_t i = 0; page->clip_names && i < json_array_size(shown); i++)
		page->text.failed |= drop_directories(json_array_get(shown, i),
						      table_last_room(page, &table)) < 0;
	table_print(page, columns, shown);
}

void fd_rows_print(struct page *page, const json_t *result)
{
	const json_t *waited = value_at(result, "waited_on");
	if (!waited)
		return;
	if (!value_count_at(waited, "ns")) {
		page_heading(page, "No wait was on a descriptor");
		return;
	}
	page_heading(page, "What waits were on: %s, of which %s is unknown",
		     page_number(waited, "ns", STYLE_DURATION).text,
		     page_number(waited, "unknown_percent", STYLE_PERCENT).text);
	print_rows(page, value_at(waited, "descriptors"));
	parts_print_omitted(page, waited, "descriptors", "descriptor_count");
	if (json_number_value(value_at(waited, "unknown_percent")) < NOTABLE_UNKNOWN_PERCENT)
		return;
	page_paragraph(
		page, "  ", "%s",
		json_is_true(value_at(waited, "calls_traced"))
			? "A descriptor is unknown if it was closed before the recorder saw it, or if another thread may have replaced it during the call. That holds for any call from before the recording."
			: "Calls were not traced, so short waits are unknown, as are those beside a running thread of the same process. To name them, record as root, and without -t.");
}
