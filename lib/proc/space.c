/*
 * The regions are in a treap: a search tree by address, which stays balanced because each node also
 * has a random rank, and none outranks its parent. Nodes are counted references, so that spaces can
 * share subtrees. A shared node is copied before it is changed.
 */
#include "proc/space.h"

#include <stdbool.h>

#include "base/cleanup.h"
#include "base/hash.h"

struct proc_node {
	struct proc_region region;
	struct proc_node *left;
	struct proc_node *right;
	uint32_t users;
	uint32_t rank;
};

void proc_backing_drop(struct proc_backing *backing)
{
	if (--backing->users == 0)
		backing->release(backing);
}

static struct proc_node *share(struct proc_node *node)
{
	if (node)
		node->users++;
	return node;
}

// NOLINTNEXTLINE(misc-no-recursion): the tree is balanced.
static void drop(struct proc_node *node)
{
	if (!node || --node->users)
		return;
	drop(node->left);
	drop(node->right);
	proc_backing_drop(node->region.backing);
	free(node);
}

/* The rank comes from the node's own address, which no input can choose. */
static struct proc_node *init_node(struct proc_node *node, struct proc_region region)
{
	uint32_t rank = (uint32_t)hash_pair((uintptr_t)node, region.start);
	*node = (struct proc_node){.region = region, .users = 1, .rank = rank};
	region.backing->users++;
	return node;
}

/* Copies the shared nodes among those that split() would visit for `address`. */
static int unshare_path(struct proc_node **link, uint64_t address)
{
	while (*link) {
		struct proc_node *node = *link;
		if (node->users > 1) {
			struct proc_node *copy = malloc(sizeof(*copy));
			if (!copy)
				return -ENOMEM;
			*copy = (struct proc_node){node->region, share(node->left),
						   share(node->right), 1, node->rank};
			copy->region.backing->users++;
			node->users--;
			node = *link = copy;
		}
		link = node->region.start < address ? &node->right : &node->left;
	}
	return 0;
}

/* Parts the regions that start below `address` from the rest. Returns the last of them, or NULL. */
static struct proc_region *split(struct proc_node *node, uint64_t address, struct proc_node **below,
				 struct proc_node **rest)
{
	struct proc_region *last = NULL;
	while (node) {
		if (node->region.start < address) {
			last = &node->region;
			*below = node;
			below = &node->right;
			node = node->right;
		} else {
			*rest = node;
			rest = &node->left;
			node = node->left;
		}
	}
	*below = *rest = NULL;
	return last;
}

/* Undoes a split. It changes only nodes on the edges that face each other. */
static struct proc_node *join(struct proc_node *low, struct proc_node *high)
{
	struct proc_node *root, **link = &root;
	while (low && high) {
		if (low->rank > high->rank) {
			*link = low;
			link = &low->right;
			low = low->right;
		} else {
			*link = high;
			link = &high->left;
			high = high->left;
		}
	}
	*link = low ? low : high;
	return root;
}

/* Clears the range of `region`, and puts it there if it has a backing. */
static int replace(struct proc_space *space, struct proc_region region)
{
	/* Whatever can fail comes first. A region that reaches past the end leaves its tail. */
	const struct proc_region *last = proc_space_next(space, region.end);
	bool has_tail = last && last->start < region.end;
	struct proc_region tail = has_tail ? *last : region;
	tail.start = region.end;
	AUTO_FREE struct proc_node *tail_node = has_tail ? malloc(sizeof(*tail_node)) : NULL;
	AUTO_FREE struct proc_node *node = region.backing ? malloc(sizeof(*node)) : NULL;
	if ((has_tail && !tail_node) || (region.backing && !node))
		return -ENOMEM;
	space->last_found = NULL;
	TRY(unshare_path(&space->root, region.start));
	TRY(unshare_path(&space->root, region.end));

	struct proc_node *below, *covered, *above;
	split(space->root, region.end, &below, &above);
	struct proc_region *before = split(below, region.start, &below, &covered);
	if (before)
		before->end = MIN(before->end, region.start);
	region.generation = ++space->generation;
	if (node)
		below = join(below, init_node(TAKE(node), region));
	if (tail_node)
		below = join(below, init_node(TAKE(tail_node), tail));
	space->root = join(below, above);
	drop(covered);
	return 0;
}

int proc_space_map(struct proc_space *space, struct proc_region region)
{
	return replace(space, region);
}

int proc_space_unmap(struct proc_space *space, uint64_t start, uint64_t end)
{
	return replace(space, (struct proc_region){.start = start, .end = end});
}

const struct proc_region *proc_space_next(const struct proc_space *space, uint64_t address)
{
	const struct proc_region *next = NULL;
	for (const struct proc_node *node = space->root; node;) {
		if (node->region.end <= address) {
			node = node->right;
			continue;
		}
		next = &node->region;
		node = next->start <= address ? NULL : node->left;
	}
	return next;
}

const struct proc_region *proc_space_search(struct proc_space *space, uint64_t address)
{
	const struct proc_region *region = proc_space_next(space, address);
	if (!region || region->start > address)
		return NULL;
	space->last_found = region;
	return region;
}

void proc_space_fork(struct proc_space *child, const struct proc_space *parent)
{
	child->root = share(parent->root);
	child->generation = parent->generation;
}

void proc_space_deinit(struct proc_space *space)
{
	drop(space->root);
	if (space->generated)
		proc_backing_drop(space->generated);
	*space = (struct proc_space){.generation = space->generation + 1};
}
