/* What the flame chart needs to colour a state as the lanes do. */
#pragma once

#include "event/event.h"

/* The index in the page's list of states of the one that a lane shows for `state`. */
uint32_t viewer_layer_of(enum task_state state);
