/* Sets capture up from the header of a perf.data: its facts, its sources and its events. */
#pragma once

#include "capture/capture.h"
#include "lib/import/perf_data/header.h"

/* EM_X86_64, EM_AARCH64 or EM_NONE. */
uint16_t describe_machine(const struct perf_header *header);

/* Whether every task was watched on some CPUs, and not just a command or a cgroup. */
bool describe_sees_all_tasks(const struct perf_header *header);

/* Sends the facts about the machine, the target and perf's command line. */
int describe_header(struct capture *capture, const struct perf_header *header, struct error *error);

/* Gives each event its role, and declares those that are sampled. */
int describe_events(struct capture *capture, const struct perf_header *header, struct error *error);
