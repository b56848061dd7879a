/*
 * --runtime-frames hide (docs/weights.md). In a stack that has a script's function, it drops the
 * interpreter's own C frames, the start-up code outside them, and the C library's helpers where the
 * interpreter called them. An extension's frames, system calls and the kernel's frames stay.
 */
#pragma once

#include "profile/profile.h"

/* Whether the profile has both a script's frames and the interpreter's. */
bool python_has_frames_to_hide(const struct profile *profile);

/* The label "[gil]", which takes the place of the frames that wait for the GIL. */
struct profile_label python_gil_label(void);

/* Shortens a recorded path. `gil_label` is the index of that label in the profile. */
void python_hide_frames(const struct profile *profile, struct profile_path *path,
			uint32_t gil_label);
