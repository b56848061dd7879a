#include "report/analysis/annotate/source_paths.h"

#include <string.h>

void source_path_add_confined(struct buffer *out, const char *name)
{
	for (size_t length; *name; name += length + (name[length] == '/')) {
		length = strcspn(name, "/");
		if (length == 2 && !strncmp(name, "..", 2)) {
			const uint8_t *slash =
				out->size ? memrchr(out->bytes, '/', out->size) : NULL;
			out->size = slash ? (size_t)(slash - out->bytes) : 0;
		} else if (length > 1 || (length && *name != '.')) {
			buffer_printf(out, "%s%.*s", out->size ? "/" : "", (int)length, name);
		}
	}
}

/* Gives the last `count` parts of the path, or all of it. */
static const char *last_parts(const char *path, size_t count)
{
	for (const char *at = path + strlen(path); at > path; at--)
		if (at[-1] == '/' && !--count)
			return at;
	return path;
}

const char *source_path_kept_end(const char *confined, const char *module)
{
	const char *at = strstr(confined, "/site-packages/") ?: strstr(confined, "/dist-packages/");
	if (at)
		return strchr(at + 1, '/') + 1;
	if ((at = strstr(confined, "lib/python3")))
		return at + strlen("lib/");
	/* Cargo's folder has one for each index, and those have the crates. */
	if ((at = strstr(confined, "registry/src/")) &&
	    (at = strchr(at + strlen("registry/src/"), '/')))
		return at + 1;
	if (strstr(confined, "rust/deps/") == confined)
		return confined + strlen("rust/deps/");
	if (strstr(confined, "rustc/") == confined)
		return last_parts(confined, 3);
	bool is_library = strstr(confined, "usr/include/") == confined ||
			  strstr(confined, "/pkg/mod/") || strstr(module, "/usr/lib") == module ||
			  strstr(module, "/lib") == module;
	return last_parts(confined, is_library ? 2 : 1);
}

bool source_path_keeps(const char *folder, const char *rest, const char *kept)
{
	if (rest <= kept)
		return true;
	size_t dropped = (size_t)(rest - kept) - 1, length = strlen(folder);
	return length > dropped && folder[length - dropped - 1] == '/' &&
	       !memcmp(folder + length - dropped, kept, dropped);
}
