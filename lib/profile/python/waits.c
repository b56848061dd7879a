#include "lib/profile/python/waits.h"

#include "lib/profile/python/name_list.h"
#include "profile/python.h"

enum {
	LAST_VERSION_TO_SLEEP_IN_SELECT = 10,
	LIBRARY_DEPTH_MAX = 8, /* how many of the standard library's functions are consulted */
};

/* The frames of a path outside the C library. */
struct callers {
	const struct profile *profile;
	const uint32_t *labels;
	size_t count;
	size_t native; /* the depth after the innermost evaluator or script function */
};

static const struct profile_label *label_at(const struct callers *callers, size_t depth)
{
	return &callers->profile->labels.items[callers->labels[depth]];
}

static struct callers callers_of(const struct profile *profile, const struct profile_path *path,
				 size_t count)
{
	struct callers callers = {profile, path->labels.items, count, count};
	while (callers.native && label_at(&callers, callers.native - 1)->python < PYTHON_EVALUATOR)
		callers.native--;
	return callers;
}

/* Whether one of the C functions that the innermost Python function called matches. */
static bool passes_through(const struct callers *callers, const char *names)
{
	for (size_t depth = callers->native; depth < callers->count; depth++)
		if (name_is_in(label_at(callers, depth)->function, names))
			return true;
	return false;
}

static bool passes_through_module(const struct callers *callers, const char *names)
{
	for (size_t depth = callers->native; depth < callers->count; depth++) {
		const char *module = recording_module_name(callers->profile->recording,
							   label_at(callers, depth)->module);
		if (name_is_in(module, names))
			return true;
	}
	return false;
}

/* Whether one of the innermost `count` Python functions matches, inside any of the user's own. */
static bool is_called_by(const struct callers *callers, size_t count, const char *names,
			 const char *files)
{
	for (size_t depth = callers->native; depth-- && count;) {
		const struct profile_label *label = label_at(callers, depth);
		if (label->python == PYTHON_OWN || label->kind == LABEL_MARKER)
			break;
		if (python_function_is(label, names, files))
			return true;
		count -= label_is_script(label);
	}
	return false;
}

static bool has_script(const struct callers *callers)
{
	for (size_t depth = callers->native; depth--;)
		if (label_is_script(label_at(callers, depth)))
			return true;
	return false;
}

bool python_is_wait_wrapper(const struct profile_label *label)
{
	return label->python == PYTHON_STANDARD &&
	       python_function_is(
		       label,
		       "wait*|_wait*|get|acquire|__enter__|join|select|poll|_poll|accept|recv*|_recv*|read*",
		       "threading.py|queue.py|queues.py|selectors.py|socket.py|ssl.py|"
		       "connection.py|synchronize.py");
}

static bool waits_on_pthread(const char *name)
{
	const char *call = strstr(name, "pthread_");
	return call && name_is_in(call + strlen("pthread_"),
				  "cond_wait*|cond_timedwait*|cond_clockwait*|mutex_lock*");
}

/*
 * On Linux, the interpreter uses the C library's mutexes and condition variables only for the GIL.
 * That tells a wait for it in a stripped build. Names are checked where there are any, since other
 * libraries may have been linked in.
 */
size_t python_find_gil_wait(const struct profile *profile, const struct profile_path *path)
{
	struct callers callers = {.profile = profile, .labels = path->labels.items};
	size_t call = path->labels.count;
	while (call && !label_at(&callers, call - 1)->python)
		call--;
	if (!call || !label_is_interpreter(label_at(&callers, call - 1)))
		return 0;
	/* In a program that has Python linked in, code with no name has no role either. */
	while (call < path->labels.count && label_at(&callers, call)->unnamed &&
	       label_at(&callers, call)->module == label_at(&callers, call - 1)->module)
		call++;
	if (call == path->labels.count || !waits_on_pthread(label_at(&callers, call)->function))
		return 0;
	const struct profile_label *caller = label_at(&callers, call - 1);
	callers = callers_of(profile, path, call);
	bool is_gil = caller->unnamed || caller->python == PYTHON_EVALUATOR ||
		      passes_through(&callers,
				     "take_gil*|drop_gil*|_Py_HandlePending*|PyEval_RestoreThread*|"
				     "PyEval_SaveThread*|PyEval_AcquireThread*");
	return is_gil ? call : 0;
}

static bool settle(struct site *site, enum wait_cause cause, bool guessed)
{
	site->cause = cause;
	site->guessed = guessed;
	return true;
}

static bool settle_semaphore(const struct callers *callers, struct site *site)
{
	bool is_lock = passes_through(callers, "PyThread_acquire_lock*|_PyMutex_Lock*");
	bool is_shared = passes_through_module(callers, "_multiprocessing.*") ||
			 passes_through(callers, "_multiprocessing_SemLock*");
	bool is_interpreters = label_is_interpreter(label_at(callers, callers->count - 1)) &&
			       (site->cause != CAUSE_OTHER ||
				passes_through(callers, "_PyParkingLot_Park*|_PySemaphore_Wait*"));
	if (!is_lock && !is_shared && !is_interpreters)
		return false;
	if (passes_through(callers, "ThreadHandle_join*") ||
	    is_called_by(callers, 1, "join|_wait_for_tstate_lock|_shutdown", "threading.py"))
		return settle(site, CAUSE_CHILD, false);
	/* A SimpleQueue is written in C. The last two files are those of the pools that use one. */
	if (passes_through(callers, "_queue_SimpleQueue_get*") ||
	    passes_through_module(callers, "_queue.*") ||
	    is_called_by(callers, 1, "wait", "threading.py|synchronize.py") ||
	    is_called_by(callers, 2, "get", "queues.py") ||
	    is_called_by(callers, 1, "_worker|_handle_tasks", "thread.py|pool.py"))
		return settle(site, CAUSE_CONDITION, false);
	return has_script(callers) && settle(site, CAUSE_LOCK, !is_lock);
}

/* A stripped interpreter calls these for a sleep or a socket far more often than scripts do. */
static bool guess_poll(const struct callers *callers, struct site *site)
{
	const struct profile_label *caller = label_at(callers, callers->count - 1);
	if (!label_is_interpreter(caller) || !caller->unnamed || !caller->module || !site->call ||
	    !has_script(callers) || is_called_by(callers, 1, "*", "selectors.py"))
		return false;
	const char *call = label_at(callers, callers->count)->function;
	int version = python_module_version(
		recording_module(callers->profile->recording, caller->module));
	if (strstr(call, "select"))
		return version >= 0 && version <= LAST_VERSION_TO_SLEEP_IN_SELECT &&
		       settle(site, CAUSE_TIMER, true);
	return !strstr(call, "epoll") && settle(site, CAUSE_NETWORK, true);
}

static bool settle_poll(const struct callers *callers, struct site *site)
{
	if (passes_through(callers, "time_sleep*|pysleep*"))
		return settle(site, CAUSE_TIMER, false);
	/* A socket that has a timeout waits in poll(). */
	if (passes_through(callers, "sock_call_ex*|internal_select*|PySSL_select*") ||
	    passes_through_module(callers, "_socket.*|_ssl.*") ||
	    is_called_by(callers, 1, "*", "socket.py|ssl.py"))
		return settle(site, CAUSE_NETWORK, false);
	return guess_poll(callers, site);
}

bool python_settle_cause(const struct profile *profile, const struct profile_path *path,
			 size_t library, struct site *site)
{
	struct callers callers = callers_of(profile, path, library);
	if (!library || (!callers.native && !label_at(&callers, library - 1)->python))
		return false;
	if (python_find_gil_wait(profile, path) == library)
		return settle(site, CAUSE_GIL, !label_at(&callers, library - 1)->python);
	enum wait_cause cause = site->cause;
	/* subprocess reads its child's pipes, and with a timeout it sleeps and looks again. */
	if ((cause == CAUSE_POLL || cause == CAUSE_TIMER || cause == CAUSE_PIPE ||
	     cause == CAUSE_IO) &&
	    is_called_by(&callers, LIBRARY_DEPTH_MAX, "communicate|wait", "subprocess.py"))
		return settle(site, CAUSE_CHILD, false);
	if (cause == CAUSE_POLL)
		return settle_poll(&callers, site);
	if (cause == CAUSE_CONDITION || cause == CAUSE_FUTEX || cause == CAUSE_OTHER)
		return settle_semaphore(&callers, site);
	return false;
}
