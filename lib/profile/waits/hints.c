#include "lib/profile/waits/hints.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum {
	WORDS_SIZE = 256
};

/* A name as lower-case words with a space on each side: " object monitor enter ". */
struct words {
	char text[WORDS_SIZE];
	size_t size;
	size_t own; /* where the function's own name starts, after its namespace and class */
};

static void end_word(struct words *words)
{
	if (words->text[words->size - 1] != ' ')
		words->text[words->size++] = ' ';
}

/* Whether `rest` is what a compiler added to a name, as in "lock.constprop.0". */
static bool is_suffix(const char *rest)
{
	static const char *const suffixes[] = {".abi",	".cold", ".constprop", ".isra",
					       ".llvm", ".lto",	 ".part.",     NULL};
	for (const char *const *suffix = suffixes; *suffix; suffix++)
		if (!strncmp(rest, *suffix, strlen(*suffix)))
			return true;
	return false;
}

/* A capital starts a word after a small letter, and before one: "LWLockAcquire" has three. */
static bool starts_word(const unsigned char *at, const unsigned char *name)
{
	return at > name && isupper(*at) && (islower(at[-1]) || islower(at[1]));
}

/* Leaves out parameters and template arguments, but not the type in Rust's "<Type>::name". */
static void split(struct words *words, const char *text)
{
	const unsigned char *name = (const unsigned char *)text + (*text == '<');
	*words = (struct words){.text = " ", .size = 1};
	size_t nesting = 0;
	bool new_part = false;
	for (const unsigned char *at = name; *at && words->size < WORDS_SIZE - 3; at++) {
		if (strchr("<({", *at))
			nesting++;
		else if (strchr(">)}", *at) && nesting)
			nesting--;
		if (nesting)
			continue;
		if (is_suffix((const char *)at))
			break;
		new_part |= *at == ':' || *at == '.';
		if (!isalpha(*at) || starts_word(at, name))
			end_word(words);
		if (!isalpha(*at))
			continue;
		if (new_part)
			words->own = words->size - 1;
		new_part = false;
		words->text[words->size++] = (char)tolower(*at);
	}
	end_word(words);
}

static bool has_any(const char *text, const char *const *parts)
{
	for (; *parts; parts++)
		if (strstr(text, *parts))
			return true;
	return false;
}

/* A part with a space on each side matches a whole word. */
#define HAS(text, ...) has_any(text, (const char *const[]){__VA_ARGS__, NULL})

enum wait_hint hint_of_function(const char *name)
{
	if (HAS(name, "PyThread_acquire_lock", "_PyMutex_LockTimed"))
		return HINT_ANY_USE;
	if (HAS(name, "runtime.stopm", "runtime.findRunnable", "runtime.findrunnable",
		"runtime.sysmon"))
		return HINT_GO_SCHEDULER;
	struct words words;
	split(&words, name);
	const char *all = words.text, *own = words.text + words.own;
	bool takes = HAS(own, " enter ", " acquire ");
	bool waits = takes || HAS(own, "wait", "sleep", "poll", "futex", " park ", " syscall ",
				  " recv ", " select ", " suspend ");
	/* "with_lock" has the lock already, and "lock_manager_main" only serves those who do. */
	if (HAS(own, " with ", " under ", " hold", " main ", " loop "))
		return HINT_NONE;
	if (HAS(own, " cond ", " condvar ", " condition "))
		return HINT_CONDITION;
	if (HAS(own, " lock ", " locking ", " mutex ", " rwlock ", " spinlock ", " gil ",
		" monitorenter ") ||
	    (takes && HAS(all, " monitor ", " mutex ", " lock ")))
		return HINT_LOCK;
	if (!waits)
		return HINT_NONE;
	if (HAS(own, " sleep "))
		return HINT_SLEEP;
	return HAS(all, " park ", " condvar ", " condition ", " sem ", " semaphore ", " recv ")
		       ? HINT_CONDITION
		       : HINT_WRAPPER;
}
