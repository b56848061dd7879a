#include "record/event_list/catalog.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>

#include "base/units.h"
#include "record/procfs.h"

/* Names come from the user, and must not lead out of their folder. */
static bool is_file_name(const char *name)
{
	return *name && *name != '.' && !strchr(name, '/') && strlen(name) <= NAME_MAX;
}

int event_catalog_read(const struct event_catalog *catalog, const struct pmu *pmu,
		       const char *folder, const char *name, struct buffer *text)
{
	char path[PATH_MAX];
	(void)snprintf(path, sizeof(path), "%s/%s/%s/%s", catalog->sysfs, pmu->name, folder, name);
	return is_file_name(name) ? procfs_read_line(AT_FDCWD, path, text) : -ENOENT;
}

static int visit_directory(int parent, const char *path, const struct name_visitor *visitor)
{
	struct dirent **entries = NULL;
	int count = scandirat(parent, path, &entries, NULL, versionsort);
	int result = count < 0 && errno == ENOMEM ? -ENOMEM : 0;
	for (int i = 0; i < count; i++) {
		if (result >= 0 && entries[i]->d_name[0] != '.')
			result = visitor->visit(visitor->context, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return result;
}

int event_catalog_visit_folder(const struct event_catalog *catalog, const struct pmu *pmu,
			       const char *folder, const struct name_visitor *visitor)
{
	char path[PATH_MAX];
	(void)snprintf(path, sizeof(path), "%s/%s/%s", catalog->sysfs, pmu->name, folder);
	return visit_directory(AT_FDCWD, path, visitor);
}

static int describe_pmu(const struct event_catalog *catalog, struct pmu *pmu)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	struct error ignored;
	uint64_t type;
	TRY(event_catalog_read(catalog, pmu, ".", "type", &text));
	TRY(units_parse_number(buffer_text(&text), 0, UINT32_MAX, &type, &ignored));
	pmu->type = (uint32_t)type;
	if (event_catalog_read(catalog, pmu, ".", "cpus", &text) == 0)
		pmu->kind = PMU_CORE_TYPE;
	else if (event_catalog_read(catalog, pmu, ".", "cpumask", &text) == 0)
		pmu->kind = PMU_UNCORE;
	else
		return 0;
	return text.size ? cpu_list_parse(&pmu->cpus, buffer_text(&text), &ignored) : 0;
}

static int load_pmu(void *context, const char *name)
{
	struct event_catalog *catalog = context;
	struct pmu pmu = {.name = string_pool_copy(&catalog->strings, name)};
	int result = pmu.name ? describe_pmu(catalog, &pmu) : -ENOMEM;
	if (!result)
		result = vector_append(&catalog->pmus, pmu);
	if (result)
		cpu_list_deinit(&pmu.cpus);
	return result == -ENOMEM ? result : 0;
}

int event_catalog_load_pmus(struct event_catalog *catalog)
{
	if (catalog->pmus_loaded)
		return 0;
	catalog->pmus_loaded = true;
	TRY(visit_directory(AT_FDCWD, catalog->sysfs, &(struct name_visitor){load_pmu, catalog}));
	vector_for_each(pmu, &catalog->pmus)
		catalog->core_types += pmu->kind == PMU_CORE_TYPE;
	if (catalog->core_types > 1)
		return 0;
	catalog->core_types = 0;
	vector_for_each(pmu, &catalog->pmus)
		if (pmu->kind == PMU_CORE_TYPE)
			pmu->kind = PMU_ANYWHERE;
	return 0;
}

static bool is_of_family(const char *member, const char *family)
{
	size_t length = strlen(family);
	if (!length || strncmp(member, family, length) != 0)
		return false;
	const char *number = member + length + (member[length] == '_');
	/* "imc_1" is not the family of "imc_10". */
	if (number == member + length && *number && strchr("0123456789", family[length - 1]))
		return false;
	return !number[strspn(number, "0123456789")];
}

bool pmu_answers_to(const struct pmu *pmu, const char *name)
{
	static const char prefix[] = "uncore_";
	if (pmu->kind != PMU_UNCORE)
		return !strcmp(pmu->name, name) ||
		       (pmu->kind == PMU_CORE_TYPE && !strcmp(name, "cpu"));
	return is_of_family(pmu->name, name) || (!strncmp(pmu->name, prefix, strlen(prefix)) &&
						 is_of_family(pmu->name + strlen(prefix), name));
}

static int reach_tracefs(struct event_catalog *catalog)
{
	if (!catalog->tracefs_tried)
		catalog->tracefs = catalog->open_tracefs();
	catalog->tracefs_tried = true;
	return catalog->tracefs == -ENOENT ? -ENODEV : catalog->tracefs;
}

int event_catalog_tracepoint(struct event_catalog *catalog, const char *subsystem, const char *name,
			     uint64_t *id)
{
	if (!is_file_name(subsystem) || !is_file_name(name))
		return -ENOENT;
	TRY(reach_tracefs(catalog));
	CLEANUP(buffer_deinit) struct buffer text = {0};
	char path[PATH_MAX];
	(void)snprintf(path, sizeof(path), "events/%s/%s/id", subsystem, name);
	int result = procfs_read_line(catalog->tracefs, path, &text);
	TRY(result == -ENOTDIR ? -ENOENT : result);
	struct error ignored;
	return units_parse_number(buffer_text(&text), 0, UINT64_MAX, id, &ignored);
}

struct tracepoint_walk {
	int tracefs;
	const char *subsystem;
	const struct name_visitor *visitor;
};

static int visit_tracepoint(void *context, const char *name)
{
	const struct tracepoint_walk *walk = context;
	char text[PATH_MAX];
	(void)snprintf(text, sizeof(text), "events/%s/%s/id", walk->subsystem, name);
	if (faccessat(walk->tracefs, text, R_OK, 0))
		return 0;
	(void)snprintf(text, sizeof(text), "%s:%s", walk->subsystem, name);
	return walk->visitor->visit(walk->visitor->context, text);
}

static int visit_subsystem(void *context, const char *name)
{
	struct tracepoint_walk *walk = context;
	char path[PATH_MAX];
	(void)snprintf(path, sizeof(path), "events/%s", name);
	walk->subsystem = name;
	return visit_directory(walk->tracefs, path, &(struct name_visitor){visit_tracepoint, walk});
}

int event_catalog_visit_tracepoints(struct event_catalog *catalog,
				    const struct name_visitor *visitor)
{
	struct tracepoint_walk walk = {.tracefs = reach_tracefs(catalog), .visitor = visitor};
	if (walk.tracefs < 0)
		return 0;
	return visit_directory(walk.tracefs, "events",
			       &(struct name_visitor){visit_subsystem, &walk});
}

void event_catalog_deinit(struct event_catalog *catalog)
{
	vector_for_each(pmu, &catalog->pmus)
		cpu_list_deinit(&pmu->cpus);
	vector_deinit(&catalog->pmus);
	if (catalog->tracefs_tried)
		cleanup_close(&catalog->tracefs);
	string_pool_deinit(&catalog->strings);
	*catalog = (struct event_catalog){0};
}
