#include "record/events/events.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include "record/events/perf_call.h"

static bool belongs_on(const struct planned_event *planned, const struct ring_pair *pair,
		       unsigned scopes)
{
	if (planned->cpus && !cpu_list_has(planned->cpus, pair->cpu))
		return false;
	return planned->scope & scopes & ~(pair->selected ? SCOPE_ELSEWHERE : SCOPE_TARGET);
}

static uint32_t light_event_of(const struct plan *plan, const struct ring_pair *pair)
{
	vector_for_each(planned, &plan->events)
		if (planned->ring == RING_LIGHT && belongs_on(planned, pair, SCOPE_TARGET_ANYWHERE))
			return planned->number;
	return PERF_ANY_EVENT;
}

int events_add_rings(struct events *events, bool by_id, struct error *error)
{
	vector_for_each(pair, &events->rings->pairs) {
		for (enum ring_kind kind = 0; kind < RING_WAKEUP; kind++) {
			struct ring *ring = &pair->rings[kind];
			struct capture_ring description = {
				.memory = ring->memory,
				.size = ring->mapped,
				.cpu = pair->cpu,
				.event = kind == RING_LIGHT && !by_id
						 ? light_event_of(events->plan, pair)
						 : PERF_ANY_EVENT,
				.loss = kind == RING_LIGHT || events->plan->heavy_tracks
						? LOSS_TIMING
						: LOSS_STACKS,
			};
			TRY(capture_add_ring(events->capture, &description, &ring->number, error));
		}
	}
	return 0;
}

size_t events_per_thread(const struct events *events, unsigned scopes)
{
	size_t count = 0;
	vector_for_each(pair, &events->rings->pairs)
		vector_for_each(planned, &events->plan->events)
			count += belongs_on(planned, pair, scopes);
	return count;
}

static int explain_refusal(const struct events *events, const struct open_event *event, int tid,
			   struct error *error)
{
	int number = -event->fd;
	if (number == EMFILE || number == ENFILE)
		return error_set(error, number,
				 "out of descriptors after %zu events; raise 'ulimit -n'",
				 events->open.count);
	if (number == ENOENT && event->whole_cpu && events->cgroup >= 0)
		return error_set(
			error, number,
			"the kernel has no perf events for that cgroup; perf_event may be bound to a v1 hierarchy (see /proc/cgroups), or no controller be enabled in the root's cgroup.subtree_control");
	if (number == EINVAL && event->planned->is_member)
		return error_set(
			error, number,
			"the PMU cannot count %s together with the rest of its group; split it",
			event->planned->name);
	int result = permission_explain(&events->plan->facts,
					event->whole_cpu ? NEED_MACHINE : NEED_OTHER_TASK, number,
					error);
	if (event->whole_cpu)
		error_prefix(error, "cannot open %s on CPU %u", event->planned->name,
			     event->pair->cpu);
	else
		error_prefix(error, "cannot record task %d", tid);
	return result;
}

static int last_leader(const struct events *events)
{
	const struct open_event *event = vector_last(&events->open);
	while (event->planned->is_member)
		event--;
	return event->fd;
}

/* The copies that children inherit signal too. If a call fails, the stacks are only read later. */
static void apply_signals(const struct events *events, const struct open_event *event)
{
	const struct planned_event *planned = event->planned;
	if (!(planned->attr.sample_type & PERF_SAMPLE_STACK_USER) || planned->is_member ||
	    planned->scope == SCOPE_MACHINE)
		return;
	/* Our own sleep after each signal would send the next. */
	if (event->whole_cpu && events->cgroup < 0 && planned->role != CAPTURE_SAMPLES)
		return;
	struct f_owner_ex owner = {F_OWNER_TID, events->signals_to};
	if (!owner.pid || !fcntl(event->fd, F_SETOWN_EX, &owner))
		(void)fcntl(event->fd, F_SETFL, owner.pid ? O_ASYNC : 0);
}

void events_set_signals(struct events *events, pid_t tid)
{
	events->signals_to = tid;
	vector_for_each(event, &events->open)
		apply_signals(events, event);
}

/* `tid` is -1 for a whole CPU. */
static int open_one(struct events *events, const struct planned_event *planned,
		    struct ring_pair *pair, int tid, struct error *error)
{
	if (vector_reserve(&events->open, events->open.count + 1))
		return error_no_memory(error);
	bool in_cgroup = tid < 0 && events->cgroup >= 0 && planned->scope != SCOPE_MACHINE;
	struct open_event event = {
		.fd = perf_call_open(&planned->attr, in_cgroup ? events->cgroup : tid,
				     (int)pair->cpu, planned->is_member ? last_leader(events) : -1,
				     in_cgroup ? PERF_FLAG_PID_CGROUP : 0),
		.planned = planned,
		.pair = pair,
		.whole_cpu = tid < 0,
	};
	if (event.fd < 0)
		return explain_refusal(events, &event, tid, error);
	events->open.items[events->open.count++] = event;
	if (planned->is_member)
		return 0;

	if (events->signals_to)
		apply_signals(events, &event);
	if (planned->filter && ioctl(event.fd, PERF_EVENT_IOC_SET_FILTER, planned->filter))
		return error_from_errno(error, "cannot set the filter of %s", planned->name);
	uint64_t id;
	if (ioctl(event.fd, PERF_EVENT_IOC_SET_OUTPUT, pair->rings[planned->ring].fd) ||
	    ioctl(event.fd, PERF_EVENT_IOC_ID, &id))
		return error_from_errno(error, "cannot direct %s into its ring", planned->name);
	if (planned->ring != RING_WAKEUP)
		TRY(capture_add_id(events->capture, planned->number, id, error));
	return 0;
}

static int open_all(struct events *events, struct ring_pair *pair, int tid, unsigned scopes,
		    struct error *error)
{
	vector_for_each(planned, &events->plan->events)
		if (belongs_on(planned, pair, scopes) &&
		    !(events->has_shed && planned->shed == SHED_CLOSES))
			TRY(open_one(events, planned, pair, tid, error));
	return 0;
}

int events_open_thread(struct events *events, uint32_t tid, unsigned scopes, struct error *error)
{
	/* Offline CPUs too: a task's events start working when their CPU appears. */
	vector_for_each(pair, &events->rings->pairs)
		TRY(open_all(events, pair, (int)tid, scopes, error));
	return 0;
}

int events_open_cpu(struct events *events, struct ring_pair *pair, struct error *error)
{
	events->cpus_opened++;
	return open_all(events, pair, -1, events->cpu_scopes, error);
}

static void count_losses(const struct open_event *event)
{
	/*
	 * A read gives the count and then the number of lost records. For a group it gives the
	 * number of events, and then such a pair for each.
	 */
	uint64_t words[1 + 2 * EVENT_VALUES_MAX], format = event->planned->attr.read_format;
	if (format & PERF_CALL_FORMAT_LOST && read(event->fd, words, sizeof(words)) > 0)
		event->pair->rings[event->planned->ring].lost +=
			words[format & PERF_FORMAT_GROUP ? 2 : 1];
}

static void close_event(struct open_event *event)
{
	count_losses(event);
	cleanup_close(&event->fd);
	event->fd = -1;
}

static void forget_closed(struct events *events)
{
	size_t kept = 0;
	vector_for_each(event, &events->open)
		if (event->fd >= 0)
			events->open.items[kept++] = *event;
	events->open.count = kept;
}

void events_close_cpu(struct events *events, const struct ring_pair *pair)
{
	vector_for_each(event, &events->open)
		if (event->whole_cpu && event->pair == pair)
			close_event(event);
	forget_closed(events);
}

static bool is_wanted(const struct events *events, const struct planned_event *planned)
{
	return !events->is_paused[planned->pause] &&
	       planned->storm != (events->in_storm ? STORM_PAUSES : STORM_STARTS) &&
	       planned->shed != (events->has_shed ? SHED_CLOSES : SHED_STARTS);
}

static bool only_samples(const struct planned_event *planned)
{
	return planned->ring == RING_HEAVY && !planned->attr.task;
}

/*
 * A thread that is born during the first pass may inherit its parent's events while they are still
 * disabled, and be passed over. The second pass enables its copies.
 */
static void enable(struct events *events, bool samplers, size_t first)
{
	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = first; i < events->open.count; i++) {
			const struct planned_event *planned = events->open.items[i].planned;
			if (only_samples(planned) == samplers && is_wanted(events, planned) &&
			    !planned->attr.enable_on_exec)
				ioctl(events->open.items[i].fd, PERF_EVENT_IOC_ENABLE, 0);
		}
	}
}

void events_start_tracking(struct events *events, size_t first)
{
	enable(events, false, first);
}

void events_start_sampling(struct events *events, size_t first)
{
	enable(events, true, first);
}

void events_stop_sampling(struct events *events)
{
	vector_for_each(event, &events->open)
		if (only_samples(event->planned))
			ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0);
}

/*
 * In both of the next two, the new events are enabled before the old ones stop, so that no switch
 * falls between them. If a call fails, the cost is time or stacks, and a wait then says that it has
 * none.
 */
void events_set_storm(struct events *events, bool in_storm)
{
	events->in_storm = in_storm;
	vector_for_each(event, &events->open)
		if (event->planned->storm != STORM_KEEPS && is_wanted(events, event->planned))
			ioctl(event->fd, PERF_EVENT_IOC_ENABLE, 0);
	vector_for_each(event, &events->open)
		if (event->planned->storm == (in_storm ? STORM_PAUSES : STORM_STARTS))
			ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0);
}

void events_pause(struct events *events, enum pause_part part, bool is_paused)
{
	events->is_paused[part] = is_paused;
	vector_for_each(event, &events->open)
		if (event->planned->pause == part)
			ioctl(event->fd, is_paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE,
			      0);
}

void events_shed(struct events *events)
{
	events->has_shed = true;
	/* It takes two passes, as in enable(). */
	for (int pass = 0; pass < 2; pass++)
		vector_for_each(event, &events->open)
			if (event->planned->shed == SHED_STARTS &&
			    is_wanted(events, event->planned))
				ioctl(event->fd, PERF_EVENT_IOC_ENABLE, 0);
	vector_for_each(event, &events->open)
		if (event->planned->shed == SHED_CLOSES)
			close_event(event);
	forget_closed(events);
}

int events_settle(struct events *events, struct error *error)
{
	if (!events->plan->common.read_format)
		return 0;
	vector_for_each(event, &events->open)
		count_losses(event);
	vector_for_each(pair, &events->rings->pairs)
		for (struct ring *ring = pair->rings; ring < pair->rings + RING_WAKEUP; ring++)
			TRY(capture_settle_ring(events->capture, ring->number, ring->lost, error));
	return 0;
}

void events_deinit(struct events *events)
{
	vector_for_each(event, &events->open)
		close(event->fd);
	vector_deinit(&events->open);
}
