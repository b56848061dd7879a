/* Collects the page's data, and writes it out with the files of assets/ as one document. */
#include "report/formats/html/assets.h"
#include "report/formats/html/viewer.h"
#include "report/formats/output_format.h"

/* Writes the template up to `mark`, and gives what follows the mark. */
static const char *write_up_to(const char *template, const char *mark, FILE *out)
{
	const char *found = strstr(template, mark);
	(void)fwrite(template, 1, (size_t)(found - template), out);
	return found + strlen(mark);
}

/* The script's modules are concatenated into one, so their import lines are left out. */
static void write_script(FILE *out)
{
	for (const char *line = asset_viewer_script; *line;) {
		const char *end = strchrnul(line, '\n');
		end += *end != '\0';
		if (strncmp(line, "import ", strlen("import ")) != 0)
			(void)fwrite(line, 1, (size_t)(end - line), out);
		line = end;
	}
}

/* The script comes before the data, so that it can say so if the file is cut short. */
static void write_document(const struct buffer *parts, FILE *out)
{
	const char *rest = write_up_to(asset_viewer_page, "<!-- style -->", out);
	(void)fprintf(out, "<style>\n%s</style>", asset_viewer_style);
	rest = write_up_to(rest, "<!-- script -->", out);
	(void)fputs("<script type=\"module\">\n", out);
	write_script(out);
	(void)fputs("</script>", out);
	rest = write_up_to(rest, "<!-- data -->", out);
	(void)fwrite(parts->bytes, 1, parts->size, out);
	(void)fputs(rest, out);
}

static void viewer_deinit(struct viewer *viewer)
{
	json_decref(viewer->about);
	buffer_deinit(&viewer->parts);
	viewer_labels_deinit(&viewer->labels);
	viewer_source_deinit(&viewer->source);
	string_pool_deinit(&viewer->series);
	vector_deinit(&viewer->lane_of_thread);
	vector_deinit(&viewer->thread_of_lane);
	vector_deinit(&viewer->path_time_of_lane);
}

static int write_html(struct report *report, FILE *out, struct error *error)
{
	CLEANUP(viewer_deinit)
	struct viewer viewer = {.report = report, .about = json_pack("{s[]}", "findings")};
	if (!report->before)
		viewer.axis = time_axis_for(&report->profile);
	TRY(viewer_add_facts(&viewer));
	TRY(viewer_add_written(&viewer));
	TRY(viewer_add_lanes(&viewer));
	TRY(viewer_add_counters(&viewer, error));
	TRY(viewer_add_views(&viewer, error));
	TRY(viewer_add_series(&viewer, error));
	TRY(viewer_add_marks(&viewer, error));
	TRY(viewer_add_findings(&viewer, error));
	TRY(viewer_finish_source(&viewer));
	TRY(viewer_labels_finish(&viewer.labels, viewer.about, &viewer.parts));
	AUTO_FREE char *about = json_dumps(viewer.about, JSON_COMPACT | JSON_REAL_PRECISION(10));
	TRY(about ? part_add_bytes(&viewer.parts, "about", about, strlen(about)) : -ENOMEM);
	write_document(&viewer.parts, out);
	return 0;
}

const struct output_format output_format_html = {
	.name = "html",
	.ending = ".html",
	.purpose = "one offline page with every weight and a timeline",
	.draws_flames = true,
	.needs_timeline = true,
	.waker_detail = WAKERS_BY_NAME,
	.write = write_html,
};
