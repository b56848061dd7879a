/*
 * Writes a recording event by event, for tests of the readers. Times are microseconds after the
 * recording's start. A stack is written "main;work;k:schedule": "k:" is a kernel function, "j:40"
 * is address 0x40 of JIT code, "p:40" is that address in the program, and "" is no stack.
 */
#pragma once

#include "event/stack_table.h"
#include "format/writer.h"

#define SCENE_START 5000000000ULL
#define MS 1000ULL

enum {
	SCENE_PID = 100,
	SCENE_PROGRAM = 1,
	SCENE_KERNEL,
	SCENE_JIT,
};

struct scene {
	/* Settings. Zeroed, they give a clock that is sampled each millisecond, and switches. */
	struct event_source source;
	const char *sched;
	uint64_t recording;
	uint64_t sequence; /* of the next segment */
	uint32_t cpu;	   /* of the next event */
	enum wait_origin origin;
	bool subsamples_wakers;

	char path[64];
	FILE *file;
	struct format_writer *writer;
	struct stack_table stacks;
};

#define SCENE(name, ...) CLEANUP(scene_deinit) struct scene name = {__VA_ARGS__}

/* Only makes its temporary file, for another writer to fill. */
void scene_create_file(struct scene *scene);
/* Makes that file and its writer, and sends nothing. */
void scene_open(struct scene *scene);
/* Does that, and opens the first segment at `time`. */
void scene_begin(struct scene *scene, uint64_t time);
void scene_segment(struct scene *scene, uint64_t time);
void scene_end(struct scene *scene, uint64_t time);
/* Stops without an end, as a killed recorder does. */
void scene_cut(struct scene *scene, uint64_t time);
void scene_flush(struct scene *scene);
/* Removes the file. */
void scene_deinit(struct scene *scene);

uint64_t scene_time(uint64_t time);
uint32_t scene_stack(struct scene *scene, const char *text);
/* The same in another notation: `frame_of` gives each frame's id, from scene_frame. */
uint32_t scene_stack_in(struct scene *scene, const char *text,
			uint32_t (*frame_of)(struct scene *scene, const char *text));
uint32_t scene_frame(struct scene *scene, uint32_t module, uint64_t address, const char *name);
void scene_send(struct scene *scene, struct event event);
void scene_at(struct scene *scene, uint64_t time, uint32_t tid, struct event event);

void scene_info(struct scene *scene, const char *key, const char *value);
void scene_task(struct scene *scene, uint64_t time, uint32_t tid, enum task_reason reason,
		const char *comm);
void scene_present(struct scene *scene, uint64_t time, uint32_t tid, const char *comm,
		   enum task_state state, const char *stack);
/* A new thread that runs at once. */
void scene_start(struct scene *scene, uint64_t time, uint32_t tid, const char *comm);
void scene_exit(struct scene *scene, uint64_t time, uint32_t tid);
/* `count` samples, a millisecond apart. */
void scene_samples(struct scene *scene, uint64_t time, uint32_t tid, const char *stack,
		   unsigned count);
void scene_out(struct scene *scene, uint64_t time, uint32_t tid, enum task_state state,
	       const char *stack);
void scene_in(struct scene *scene, uint64_t time, uint32_t tid);
void scene_snapshot(struct scene *scene, uint64_t time, uint32_t tid, const char *stack);
/* A `waker` of 0 is an interrupt. */
void scene_wake(struct scene *scene, uint64_t time, uint32_t tid, uint32_t waker,
		const char *stack);
void scene_loss(struct scene *scene, enum loss_kind kind, uint64_t since, uint64_t until,
		uint64_t count);
