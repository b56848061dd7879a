/* Processes and their threads in a scene. A process's id is the id of its first thread. */
#pragma once

#include "tests/support/scene.h"

/* A new thread of the process `pid`, which runs at once. A `creator` of 0 was not seen. */
static inline void scene_fork(struct scene *scene, uint64_t time, uint32_t creator, uint32_t pid,
			      uint32_t tid, const char *comm)
{
	scene_at(scene, time, tid,
		 (struct event){.type = EVENT_TASK,
				.task = {TASK_FORKED, pid, creator, .comm = comm}});
	scene_in(scene, time, tid);
}

static inline void scene_child(struct scene *scene, uint64_t time, uint32_t creator, uint32_t pid,
			       const char *comm)
{
	scene_fork(scene, time, creator, pid, pid, comm);
}

static inline void scene_exec(struct scene *scene, uint64_t time, uint32_t pid, const char *comm)
{
	scene_at(scene, time, pid,
		 (struct event){.type = EVENT_TASK, .task = {TASK_EXECUTED, pid, .comm = comm}});
}
