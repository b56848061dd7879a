#include "profile/roles.h"

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (!strncmp(text, *prefixes, strlen(*prefixes)))
			return true;
	return false;
}

/* Rust writes a method as "<Type>::name" or "<Type as Trait>::name". */
static bool is_standard_name(const char *name)
{
	static const char *const namespaces[] = {
		"std::", "core::", "alloc::", "hashbrown::", "__gnu_cxx::", NULL};
	if (*name != '<')
		return starts_with_any(name, namespaces);
	const char *type = name + strspn(name, "<&*[(");
	if (starts_with_any(type, namespaces))
		return true;
	/* A type without a path is built in, such as u64. The method is then its trait's. */
	const char *trait = strstr(type, " as ");
	size_t length = trait ? (size_t)(trait - type) : strcspn(type, ">");
	return !memchr(type, ':', length) &&
	       (!trait || starts_with_any(trait + strlen(" as "), namespaces));
}

bool label_is_system_library(const struct profile *profile, const struct profile_label *label)
{
	static const char *const modules[] = {"libc.so", "libc-",     "libpthread",
					      "librt.",	 "libstdc++", "libc++",
					      "ld-",	 "[vdso]",    NULL};
	return starts_with_any(recording_module_name(profile->recording, label->module), modules) ||
	       is_standard_name(label->function);
}

bool label_is_startup(const struct profile_label *label)
{
	static const char *const names[] = {
		/* The C library and the kernel. */
		"_start", "_dl_start", "_dl_start_user", "libc_start_main_stage2", "start_thread",
		"thread_start", "clone", "clone3", "__clone", "__clone3", "__GI___clone",
		"__GI___clone3", "kthread", "ret_from_fork", "ret_from_fork_asm",
		/* The runtimes of C++, Go, CPython and Java. */
		"execute_native_thread_routine", "runtime.main", "pythread_wrapper", "t_bootstrap",
		"thread_run", "thread_native_entry", "thread_entry", "ThreadJavaMain",
		"Thread::call_run", "JavaThread::run", "JavaThread::thread_main_inner"};
	static const char *const prefixes[] = {"__libc_start_",	 "__rust_try",	"runtime.goexit",
					       "runtime.mstart", "JavaCalls::", NULL};
	/* The standard libraries wrap a thread's function in generic code with long names. */
	static const char *const wrappers[] = {
		"std::rt::",	   "std::panic",    "begin_short_backtrace", "thread_start",
		"spawn_unchecked", "::call_once",   "thread::_State_impl",   "thread::_Invoker",
		"__invoke",	   "__thread_proxy"};
	const char *name = label->function;
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
		if (!strcmp(name, names[i]))
			return true;
	for (size_t i = 0; i < ARRAY_LENGTH(wrappers); i++)
		if (strstr(name, wrappers[i]) && is_standard_name(name))
			return true;
	return starts_with_any(name, prefixes);
}

bool kernel_function_is_tracer(const char *name)
{
	static const char *const prefixes[] = {
		"perf_trace_",	   "do_perf_trace_",   "__traceiter_",
		"trace_event_",	   "perf_tp_event",    "perf_swevent",
		"__perf_sw_event", "___perf_sw_event", NULL};
	return starts_with_any(name, prefixes);
}

bool kernel_function_enters_interrupt(const char *name)
{
	static const char *const prefixes[] = {
		"asm_sysvec_", "asm_common_interrupt", "asm_exc_nmi",	  "asm_fred_entrypoint",
		"el1h_64_irq", "el0t_64_irq",	       "el1_irq",	  "el0_irq",
		"do_softirq",  "__do_softirq",	       "handle_softirqs", NULL};
	return starts_with_any(name, prefixes);
}
