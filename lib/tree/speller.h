/*
 * Spells an entry of a profile as its path in the call tree: the thread, its frames, and for a wait
 * its state and its waker. Labels that no frame has are added to the tree as they are needed.
 * Each function gives 0 or -ENOMEM.
 */
#pragma once

#include "base/id_map.h"
#include "tree/tree.h"

struct speller {
	const struct profile *profile;
	struct profile_tree *tree;
	id_list labels;		  /* the path so far */
	struct profile_path path; /* scratch, as is `text` */
	struct buffer text;
	struct id_map added_labels; /* the tree's labels that no frame has, by name and kind */
};

/* Prepares a zeroed speller, gives the tree the profile's labels, and finds that of the root. */
int speller_init(struct speller *speller, struct profile_tree *tree, const struct profile *profile,
		 uint32_t *root_label);
void speller_deinit(struct speller *speller);

/* The three parts of a path. The first empties `labels`, and each adds to them. */
int speller_start(struct speller *speller, const struct profile_entry *entry);
int speller_add_frames(struct speller *speller, const struct profile_entry *entry);
int speller_add_wait(struct speller *speller, const struct profile_entry *entry);

/* All three, for the entry at `index` among the tree's weights. */
int speller_spell(struct speller *speller, uint32_t index);
