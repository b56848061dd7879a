/*
 * Applies --runtime-frames, --focus, --hide and --fold-recursion (docs/weights.md). Entries and
 * timelines keep their stacks as recorded, so the filters and the measures of quality see every
 * frame. What changes is the way that a stack is read: profile_stack_path() and
 * profile_leaf_label() give the new shape.
 *
 * A stack first loses the interpreter's frames, if those are hidden. It is then cut at its
 * outermost match of --focus, if it has one. Then it loses the frames that match --hide, and then
 * each run of one function becomes its innermost frame. Patterns never match a marker, so a stack
 * that lacks frames still says so. If nothing is left of a stack, it is shown as the marker
 * "[hidden]".
 */
#pragma once

#include "profile/warnings.h"

/* Call it once the labels are final. It does nothing without those flags. Gives 0 or -ENOMEM. */
MUST_CHECK int profile_reshape(struct profile *profile);
void reshaper_destroy(struct reshaper *reshaper);

/* Whether --focus keeps a sample or a wait. `waker_stack` is 0 unless wakers are shown. */
bool profile_is_in_focus(const struct profile *profile, uint32_t stack, uint32_t waker_stack);

/* Turns the path of a recorded stack into its new shape, which is never longer or empty. */
void reshaper_apply(const struct reshaper *reshaper, struct profile_path *path);

/* The last label of the new shape of a stack that is not 0. */
uint32_t reshaper_leaf(struct reshaper *reshaper, uint32_t stack);

/* Whether the label is one that reshaping puts in, such as "[gil]", and that no frame has. */
bool reshaper_has_added(const struct reshaper *reshaper, uint32_t label);

/* Whether the profile has frames of an interpreter, and results leave them out. */
bool profile_hides_runtime(const struct profile *profile);

/* Warns of each pattern that matches nothing in the profile or in `base`, which may be NULL. */
MUST_CHECK int profile_warn_of_patterns(struct profile_warnings *warnings,
					const struct profile *profile, const struct profile *base);
