/* The names of metrics, which are node_exporter's wherever it has one. */
#pragma once

#include "base/buffer.h"
#include "event/event.h"

/* With this prefix, tracepoints lack "_total", as node_exporter's do. */
#define METRIC_PREFIX_OF_EXPORTER "node_perf_"

/* Appends what goes between the prefix and the ending: "cpucycles_user", "task_clock_seconds". */
void metric_name_add_stem(struct buffer *out, const struct event_source *source);

/* The suffix of the metric's name: "_total", or "" where node_exporter has none. */
const char *metric_name_ending(const char *prefix, const struct event_source *source);

/* The factor that converts a raw count to the unit in the metric's name. */
double metric_name_factor(const struct event_source *source);

int metric_name_check_prefix(const char *prefix, struct error *error);
