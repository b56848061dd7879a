#include "report/formats/output_format.h"
#include "report/views/view.h"

/* Few enough digits that 12.3 is not written as 12.300000000000001. */
#define DUMP_FLAGS JSON_REAL_PRECISION(10)

struct list_writer {
	FILE *out;
	const char *separator;
};

/* Writes an item of the view's streamed list, on a line of its own. */
static int write_item(void *context, json_t *made)
{
	struct list_writer *writer = context;
	AUTO_VALUE json_t *item = made;
	AUTO_FREE char *text = item ? json_dumps(item, DUMP_FLAGS) : NULL;
	if (!text)
		return -ENOMEM;
	(void)fprintf(writer->out, "%s\n    %s", writer->separator, text);
	writer->separator = ",";
	return 0;
}

static int write_json(struct report *report, FILE *out, struct error *error)
{
	const struct view *view = view_chosen(report);
	AUTO_VALUE json_t *result = NULL;
	TRY(view_compute(view, report, &result, error));
	AUTO_FREE char *text = json_dumps(result, JSON_INDENT(2) | DUMP_FLAGS);
	if (!text)
		return -ENOMEM;
	if (!view->stream.key) {
		(void)fprintf(out, "%s\n", text);
		return 0;
	}
	/* The streamed list is the object's last member. */
	text[strlen(text) - strlen("\n}")] = '\0';
	(void)fprintf(out, "%s,\n  \"%s\": [", text, view->stream.key);
	struct list_writer writer = {out, ""};
	TRY(view->stream.produce(report, &(struct item_sink){write_item, &writer}, error));
	(void)fputs("\n  ]\n}\n", out);
	return 0;
}

const struct output_format output_format_json = {
	.name = "json",
	.ending = ".json",
	.purpose = "the view as one JSON object",
	.shows_view = true,
	.write = write_json,
};
