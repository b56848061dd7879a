#include "report/analysis/annotate/source_kinds.h"

#include <linux/magic.h>
#include <strings.h>
#include <sys/statfs.h>

#include "base/cleanup.h"
#include "base/file.h"

static bool is_ending_of_code(const char *ending)
{
	static const char *const endings[] = {
		"c",   "h",   "cc",  "cpp", "cxx",  "c++", "hh",   "hpp",   "hxx",   "h++", "tcc",
		"tpp", "ipp", "inl", "inc", "def",  "cu",  "cuh",  "cppm",  "ixx",   "s",   "asm",
		"y",   "yy",  "l",   "ll",  "rl",   "re",  "m",	   "mm",    "rs",    "go",  "zig",
		"d",   "nim", "v",   "cr",  "odin", "f",   "for",  "f77",   "f90",   "f95", "f03",
		"f08", "adb", "ads", "pas", "ml",   "hs",  "jl",   "swift", "vala",  "cs",  "java",
		"kt",  "py",  "pyw", "pyx", "pxd",  "pxi", "js",   "mjs",   "cjs",   "ts",  "rb",
		"lua", "php", "pl",  "pm",  "xs",   "erl", "dart", "ispc",  "scala",
	};
	for (size_t i = 0; i < ARRAY_LENGTH(endings); i++)
		if (!strcasecmp(ending, endings[i]))
			return true;
	return false;
}

static bool is_script(const char *path)
{
	AUTO_CLOSE int fd = file_open_regular(path);
	char start[2];
	return fd >= 0 && file_read_fully(fd, start, sizeof(start)) == sizeof(start) &&
	       !memcmp(start, "#!", sizeof(start));
}

/* The root is no folder of source, and its name is the only one that ends in a slash. */
static bool is_visible_in(const char *path, const char *folder)
{
	size_t length = strlen(folder);
	return !strncmp(path, folder, length) && path[length] == '/' &&
	       !strstr(path + length, "/.");
}

/* Reading a file of /proc, /sys or the like can have effects. */
static bool is_made_by_kernel(const char *path)
{
	static const uint32_t kinds[] = {PROC_SUPER_MAGIC,    SYSFS_MAGIC,	DEBUGFS_MAGIC,
					 TRACEFS_MAGIC,	      SECURITYFS_MAGIC, CGROUP_SUPER_MAGIC,
					 CGROUP2_SUPER_MAGIC, EFIVARFS_MAGIC};
	struct statfs system;
	if (statfs(path, &system))
		return true;
	for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++)
		if ((uint32_t)system.f_type == kinds[i])
			return true;
	return false;
}

bool source_kind_is_code(const char *path, const char *folder)
{
	if (is_made_by_kernel(path))
		return false;
	if (folder && is_visible_in(path, folder))
		return true;
	const char *dot = strrchr(basename(path), '.');
	/* The headers of C++'s library, such as <vector>, have no ending. */
	return dot ? is_ending_of_code(dot + 1) : strstr(path, "/include/") || is_script(path);
}
