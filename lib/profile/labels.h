/* Gives frames the labels under which they are shown. */
#pragma once

#include "profile/profile.h"

/* Names each frame of the entries' stacks and of `extra_stacks`, once. Gives 0 or -ENOMEM. */
int labels_name_frames(struct profile *profile, const id_list *extra_stacks);
