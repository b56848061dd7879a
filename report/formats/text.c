#include <sys/ioctl.h>

#include "report/formats/output_format.h"
#include "report/views/view.h"

enum {
	WIDTH_USUAL = 100,
	WIDTH_MIN = 40,
};

struct text_writer {
	const struct view *view;
	struct page page;
	FILE *out;
};

static void text_writer_deinit(struct text_writer *writer)
{
	buffer_deinit(&writer->page.text);
}

static size_t page_width(FILE *out)
{
	struct winsize window;
	if (ioctl(fileno(out), TIOCGWINSZ, &window) < 0 || !window.ws_col)
		return WIDTH_USUAL;
	return MAX(window.ws_col, WIDTH_MIN);
}

static int flush_page(struct text_writer *writer)
{
	TRY(buffer_status(&writer->page.text));
	(void)fputs(buffer_text(&writer->page.text), writer->out);
	TRY(buffer_status(&writer->page.text));
	buffer_clear(&writer->page.text);
	return 0;
}

static int write_item(void *context, const json_t *item)
{
	struct text_writer *writer = context;
	writer->view->stream.print(&writer->page, item);
	return flush_page(writer);
}

static int write_text(struct report *report, FILE *out, struct error *error)
{
	const struct view *view = view_chosen(report);
	AUTO_VALUE json_t *result = NULL;
	TRY(view_compute(view, report, true, &result, error));
	CLEANUP(text_writer_deinit)
	struct text_writer writer = {
		view, {.width = page_width(out), .clip_names = report->to_terminal}, out};
	view->print(&writer.page, result);
	TRY(flush_page(&writer));
	report->warnings_shown = view->prints_warnings && report->to_terminal;
	if (view->stream.key)
		TRY(view->stream.produce(report, &(struct item_sink){write_item, &writer}));
	return 0;
}

const struct output_format output_format_text = {
	.name = "text",
	.ending = ".txt",
	.purpose = "the view as tables (default)",
	.shows_view = true,
	.write = write_text,
};
