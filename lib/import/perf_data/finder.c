#include "lib/import/perf_data/finder.h"

#include <sys/utsname.h>

#include "base/text.h"

struct header_build_id finder_build_id(const struct finder *finder,
				       const struct perf_mapping *mapping, const char *path)
{
	struct header_build_id build_id = {.size = mapping->build_id_size};
	if (build_id.size) {
		memcpy(build_id.bytes, mapping->build_id, build_id.size);
		return build_id;
	}
	const struct header_build_id *listed = header_build_id(finder->header, path);
	return listed ? *listed : build_id;
}

bool finder_cache_path(const struct event_module *module, const char *kind, char path[PATH_MAX])
{
	const char *cache = getenv("PERF_BUILDID_DIR");
	const char *home = cache ? cache : getenv("HOME");
	if (!home || module->build_id_size < 2)
		return false;
	char digits[2 * EVENT_BUILD_ID_MAX + 1];
	text_hex(digits, module->build_id, module->build_id_size);
	return snprintf(path, PATH_MAX, "%s%s/.build-id/%.2s/%s/%s", home, cache ? "" : "/.debug",
			digits, digits + 2, kind) < PATH_MAX;
}

int finder_try_cache(const struct event_module *module, const char *kind, struct found_file *found)
{
	char path[PATH_MAX];
	if (found->object || !finder_cache_path(module, kind, path))
		return 0;
	return debug_file_open(path, module->build_id, module->build_id_size, found);
}

bool finder_is_local(const struct finder *finder)
{
	const struct perf_header *header = finder->header;
	struct utsname names;
	return uname(&names) == 0 && (!header->host || !strcmp(header->host, names.nodename)) &&
	       (!header->release || !strcmp(header->release, names.release));
}
