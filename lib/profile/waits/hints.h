/*
 * Reads the words in the name of a function that is on the way to a wait. Programs build their
 * locks and sleeps on futexes, condition variables and epoll, so the system call does not say what
 * a wait was for. The callers' names often do, in much the same words in every language.
 */
#pragma once

enum wait_hint {
	HINT_NONE,	   /* it is not about waiting, so it is the code that wanted to wait */
	HINT_WRAPPER,	   /* it waits for its caller, and does not say for what: WaitLatch */
	HINT_SLEEP,	   /* JavaThread::sleep */
	HINT_CONDITION,	   /* uv_cond_wait, Thread::park */
	HINT_LOCK,	   /* LockAcquire, Mutex::lock_contended, ObjectMonitor::enter */
	HINT_ANY_USE,	   /* a lock that its runtime also uses for queues, events and joins */
	HINT_GO_SCHEDULER, /* where a thread of Go's has no goroutine to run */
};

enum wait_hint hint_of_function(const char *name);
