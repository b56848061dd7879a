/*
 * A pool is the threads whose names differ only in their last number, such as "worker-0" and
 * "worker-1". Its name is a pattern that --comm takes: "worker-*".
 */
#pragma once

#include "base/buffer.h"
#include "base/string_pool.h"

/* Gives the name of the thread's pool, interned in `names`, or NULL when memory runs out. */
const char *pool_of_comm(struct string_pool *names, const char *comm);
