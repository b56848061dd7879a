#include "report/formats/html/series.h"
#include "report/formats/html/viewer.h"
#include "report/formats/output_format.h"

static void viewer_deinit(struct viewer *viewer)
{
	json_decref(viewer->about);
	buffer_deinit(&viewer->parts);
	viewer_labels_deinit(&viewer->labels);
	entry_series_deinit(&viewer->series);
	vector_deinit(&viewer->lane_of_thread);
}

static int add_series(struct viewer *viewer, struct error *error)
{
	CLEANUP(series_set_deinit) struct series_set set = {0};
	TRY(entry_series_fill(&viewer->series, &viewer->report->profile, &viewer->axis, &set,
			      error));
	return series_add_part(&set, (uint32_t)viewer->series.keys.count, "series", &viewer->parts);
}

static int write_html(struct report *report, FILE *out, struct error *error)
{
	CLEANUP(viewer_deinit)
	struct viewer viewer = {.report = report, .about = json_object()};
	if (!report->before)
		viewer.axis = time_axis_for(&report->profile);
	TRY(viewer_add_facts(&viewer));
	TRY(viewer_add_lanes(&viewer, error));
	TRY(viewer_add_counters(&viewer));
	TRY(viewer_add_views(&viewer, error));
	if (viewer.axis.buckets)
		TRY(add_series(&viewer, error));
	TRY(viewer_labels_finish(&viewer.labels, viewer.about, &viewer.parts));
	AUTO_FREE char *about = json_dumps(viewer.about, JSON_COMPACT | JSON_REAL_PRECISION(10));
	TRY(about ? part_add_bytes(&viewer.parts, "about", about, strlen(about)) : -ENOMEM);
	viewer_write_document(&viewer.parts, out);
	return 0;
}

const struct output_format output_format_html = {
	.name = "html",
	.ending = ".html",
	.purpose = "one offline page with every weight and a timeline",
	.draws_flames = true,
	.needs_timeline = true,
	.write = write_html,
};
