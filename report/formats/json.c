#include "report/formats/output_format.h"
#include "report/views/view.h"

/* Few enough digits that 12.3 is not written as 12.300000000000001. */
#define DUMP_FLAGS JSON_REAL_PRECISION(10)

/* Writes the items of the view's streamed list, one to a line. */
static int write_items(const struct view *view, struct report *report, FILE *out)
{
	for (const char *separator = "";; separator = ",") {
		AUTO_VALUE json_t *item = NULL;
		TRY(view->stream.next(report, &item));
		if (!item)
			return 0;
		AUTO_FREE char *text = json_dumps(item, DUMP_FLAGS);
		if (!text)
			return -ENOMEM;
		(void)fprintf(out, "%s\n    %s", separator, text);
	}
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
	TRY(write_items(view, report, out));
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
