/* Scope guards: `CLEANUP(buffer_deinit) struct buffer text = {0};` is released on every return. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CLEANUP(function) __attribute__((cleanup(function)))

static inline void cleanup_free(void *variable)
{
	free(*(void **)variable);
}

static inline void cleanup_close(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

static inline void cleanup_fclose(FILE **file)
{
	if (*file)
		(void)fclose(*file);
}

#define AUTO_FREE CLEANUP(cleanup_free)
#define AUTO_CLOSE CLEANUP(cleanup_close)
#define AUTO_FCLOSE CLEANUP(cleanup_fclose)

/* Defines NAME_destroyp, so that `CLEANUP(NAME_destroyp) struct NAME *` calls NAME_destroy. */
#define DEFINE_DESTROY_GUARD(name)                                 \
	static inline void name##_destroyp(struct name **variable) \
	{                                                          \
		name##_destroy(*variable);                         \
	}

/* Returns a guarded pointer and sets the variable to NULL, so that the guard releases nothing. */
#define TAKE(pointer)                           \
	({                                      \
		__auto_type taken_ = (pointer); \
		(pointer) = NULL;               \
		taken_;                         \
	})

/* The same for a file descriptor under AUTO_CLOSE. */
static inline int take_fd(int *fd)
{
	int taken = *fd;
	*fd = -1;
	return taken;
}
