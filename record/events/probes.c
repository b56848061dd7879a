#include "record/events/probes.h"

int probes_adopt(struct probes *probes, const struct perf_event_attr *attr, int fd)
{
	bool kept = attr->type == PERF_TYPE_TRACEPOINT;
	int result = kept ? vector_append(&probes->fds, fd) : 0;
	if (!kept || result)
		close(fd);
	return result;
}

int probes_try(struct probes *probes, const struct perf_event_attr *attr)
{
	int fd = perf_call_open(attr, 0, -1, -1, 0);
	return fd < 0 ? fd : probes_adopt(probes, attr, fd);
}

void probes_close(struct probes *probes)
{
	vector_for_each(fd, &probes->fds)
		close(*fd);
	vector_deinit(&probes->fds);
}
