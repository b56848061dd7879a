#include "record/events/rings.h"

#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/units.h"
#include "record/events/perf_call.h"
#include "record/procfs.h"

enum {
	HEAVY_USUAL = 16 << 20,
	HEAVY_MAX = 64 << 20,
	HEAVY_SPAN_MS = 100, /* at a high rate, a ring should hold this long a span of samples */
	HEAVY_MIN = 16 << 10,
	HEAVY_BUDGET = 512 << 20, /* for all CPUs together */
	HEAVY_DEFAULT_MIN = 512 << 10,
	LIGHT_DEFAULT_MIN = 512 << 10,
	LIGHT_MAX = 16 << 20,
	LIGHT_MERGED_MAX = 4 << 20,
	LIGHT_USEFUL_MIN = 128 << 10,
	/*
	 * The recorder wakes when a quarter of a ring is full, and the rest is slack for when it is
	 * late. Waking at half would save a few percent of its CPU time, but leave a third less
	 * slack before samples are lost.
	 */
	WAKE_DIVISOR = 4,
	/* Hypervisors advertise hundreds of CPUs that never come, and each slows every fork. */
	ABSENT_CPUS_MAX = 16,
	/* With more than this many, one event less on each saves a new thread a tenth of its time.
	 */
	FEW_CPUS_MAX = 8,
	MERGED_LIGHT_FACTOR = 4,
};

static struct ring_sizes sizes_around(uint64_t heavy)
{
	uint64_t light = MAX(heavy / 8, LIGHT_DEFAULT_MIN);
	return (struct ring_sizes){.heavy = heavy, .light = MIN(light, LIGHT_MAX)};
}

struct ring_sizes rings_choose_sizes(size_t cpus, uint64_t rate, uint64_t memory)
{
	uint64_t budget = MIN(memory / 16, HEAVY_BUDGET), heavy = HEAVY_USUAL;
	while (heavy < HEAVY_MAX && heavy < rate * OPTIONS_STACK_COPY_MAX * HEAVY_SPAN_MS / 1000)
		heavy *= 2;
	while (heavy * cpus > budget && heavy > HEAVY_DEFAULT_MIN)
		heavy /= 2;
	return sizes_around(heavy);
}

bool rings_shrink(struct ring_sizes *sizes, uint64_t page)
{
	if (sizes->light > MAX(sizes->heavy / 16, LIGHT_USEFUL_MIN) ||
	    (sizes->light >= sizes->heavy && sizes->light > page))
		sizes->light /= 2;
	else if (sizes->heavy > MAX(page, HEAVY_MIN))
		sizes->heavy /= 2;
	else
		return false;
	return true;
}

static int list_cpus(struct rings *rings, const struct options *options, struct error *error)
{
	CLEANUP(cpu_list_deinit) struct cpu_list online = {0}, present = {0}, possible = {0};
	if (procfs_cpus("online", &online) || procfs_cpus("present", &present) ||
	    procfs_cpus("possible", &possible))
		return error_set(error, EIO, "cannot list the CPUs in /sys/devices/system/cpu");
	const struct cpu_list *all =
		possible.cpus.count <= present.cpus.count + ABSENT_CPUS_MAX ? &possible : &present;
	bool any_online = !options->cpu_text;
	vector_for_each(cpu, &options->cpus.cpus) {
		if (!cpu_list_has(&present, *cpu))
			return error_set(
				error, EINVAL,
				"-C %s: there is no CPU %u; /sys/devices/system/cpu/present lists them",
				options->cpu_text, *cpu);
		any_online |= cpu_list_has(&online, *cpu);
	}
	if (!any_online)
		return error_set(error, EINVAL, "-C %s: none of those CPUs is online",
				 options->cpu_text);
	vector_for_each(cpu, &all->cpus) {
		struct ring_pair pair = {
			.cpu = *cpu,
			.selected = !options->cpu_text || cpu_list_has(&options->cpus, *cpu),
			.online = cpu_list_has(&online, *cpu),
			.rings = {{.fd = -1}, {.fd = -1}, {.fd = -1}},
		};
		TRY(vector_append(&rings->pairs, pair));
	}
	return 0;
}

static int watch_ring(int epoll, int operation, struct ring_pair *pair, enum ring_kind kind)
{
	struct epoll_event interest = {.events = EPOLLIN};
	if (kind == RING_WAKEUP)
		interest = (struct epoll_event){.events = EPOLLIN | EPOLLONESHOT, .data.ptr = pair};
	return epoll_ctl(epoll, operation, pair->rings[kind].fd, &interest) ? error_negative(errno)
									    : 0;
}

static int map_ring(struct ring_pair *pair, enum ring_kind kind, uint64_t size, int epoll)
{
	struct ring *ring = &pair->rings[kind];
	struct perf_event_attr attr = perf_call_dummy();
	attr.watermark = 1;
	attr.wakeup_watermark = kind == RING_WAKEUP ? 1 : (uint32_t)(size / WAKE_DIVISOR);
	ring->fd = perf_call_open(&attr, 0, (int)pair->cpu, -1, 0);
	TRY(ring->fd);
	size_t mapped = size + (size_t)sysconf(_SC_PAGESIZE);
	/* In a read-only ring the kernel overwrites old records, so nobody has to drain it. */
	int protection = kind == RING_WAKEUP ? PROT_READ : PROT_READ | PROT_WRITE;
	void *memory = mmap(NULL, mapped, protection, MAP_SHARED, ring->fd, 0);
	if (memory == MAP_FAILED)
		return error_negative(errno);
	ring->memory = memory;
	ring->mapped = mapped;
	return watch_ring(epoll, EPOLL_CTL_ADD, pair, kind);
}

void rings_rearm_wakeups(struct rings *rings)
{
	vector_for_each(pair, &rings->pairs) {
		if (pair->woke)
			(void)watch_ring(rings->epoll, EPOLL_CTL_MOD, pair, RING_WAKEUP);
		pair->woke = false;
	}
}

static bool is_busy(const struct ring_pair *pair, const struct options *options)
{
	return pair->online && (pair->selected || options->wakers == WAKERS_ALL);
}

static int map_all(struct rings *rings, const struct options *options)
{
	struct ring_sizes spare = {
		.heavy = MIN(rings->sizes.heavy, MAX(rings->sizes.heavy / 4, 256 << 10)),
		.light = MIN(rings->sizes.light, LIGHT_DEFAULT_MIN),
	};
	vector_for_each(pair, &rings->pairs) {
		struct ring_sizes sizes = is_busy(pair, options) ? rings->sizes : spare;
		TRY(map_ring(pair, RING_HEAVY, sizes.heavy, rings->epoll));
		TRY(map_ring(pair, RING_LIGHT, sizes.light, rings->epoll));
		TRY(map_ring(pair, RING_WAKEUP, (uint64_t)sysconf(_SC_PAGESIZE), rings->epoll));
	}
	return 0;
}

static void unmap_all(struct rings *rings)
{
	vector_for_each(pair, &rings->pairs) {
		for (struct ring *ring = pair->rings; ring < pair->rings + RING_KIND_COUNT;
		     ring++) {
			if (ring->memory)
				munmap(ring->memory, ring->mapped);
			cleanup_close(&ring->fd);
			*ring = (struct ring){.fd = -1};
		}
	}
}

static int explain_failure(int result, struct error *error)
{
	struct rlimit limit = {0};
	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (result == -EPERM)
		return error_set(
			error, EPERM,
			"cannot lock even the smallest rings: 'ulimit -l' is %s and kernel.perf_event_mlock_kb, which all your recordings share, is %ld; raise either, or use sudo",
			units_size(limit.rlim_cur).text,
			procfs_setting("perf_event_mlock_kb", 516));
	return error_set(error, -result, "cannot make the rings: %s%s", strerror(-result),
			 result == -EMFILE ? "; raise 'ulimit -n'" : "");
}

int rings_open(struct rings *rings, const struct options *options, int epoll, struct error *error)
{
	rings->epoll = epoll;
	TRY(list_cpus(rings, options, error));
	size_t busy = 0;
	vector_for_each(pair, &rings->pairs)
		busy += is_busy(pair, options);
	uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
	uint64_t rate = options->call_graph == CALL_GRAPH_DWARF ? options->frequency : 0;
	rings->sizes =
		options->ring_size
			? sizes_around(options->ring_size)
			: rings_choose_sizes(busy, rate, (uint64_t)sysconf(_SC_PHYS_PAGES) * page);
	rings->inherited_on_many =
		options_follow_tasks(options) && rings->pairs.count > FEW_CPUS_MAX;
	if (rings->inherited_on_many && !options->no_sched)
		rings->sizes.light = MIN(rings->sizes.light * MERGED_LIGHT_FACTOR,
					 MAX(rings->sizes.light, LIGHT_MERGED_MAX));
	for (;;) {
		int result = map_all(rings, options);
		if (!result)
			return 0;
		unmap_all(rings);
		if ((result != -EPERM && result != -ENOMEM) || !rings_shrink(&rings->sizes, page))
			return explain_failure(result, error);
	}
}

void rings_deinit(struct rings *rings)
{
	unmap_all(rings);
	vector_deinit(&rings->pairs);
}
