#include "collapse/fold.h"

#include "base/buffer.h"

enum {
	FLUSH_SIZE = 64 * 1024
};

/*
 * Either the line that ends at a node, or all the lines that go on below it. The two are sorted
 * apart, because they are not always neighbours: "f.cold" sorts after "f" and before "f;g".
 */
struct step {
	const char *name;
	uint32_t node;
	bool below;
	size_t prefix_size; /* of the text that comes before `name` */
};

struct folder {
	const struct profile_tree *tree;
	const struct pruned_tree *pruned;   /* or NULL */
	const struct diff_node *changes;    /* by node for a comparison, or else NULL */
	VECTOR(struct step) steps;	    /* still to be taken, with the next one last */
	VECTOR(struct pooled_string) names; /* by label */
	struct buffer prefix;
	struct buffer out;
};

static void folder_deinit(struct folder *folder)
{
	vector_deinit(&folder->steps);
	vector_deinit(&folder->names);
	buffer_deinit(&folder->prefix);
	buffer_deinit(&folder->out);
}

static int byte_at(const struct step *step, size_t at)
{
	return step->name[at] ? (unsigned char)step->name[at] : step->below ? ';' : 0;
}

static int compare_backwards(const void *first, const void *second)
{
	const struct step *a = first;
	const struct step *b = second;
	size_t at = 0;
	while (a->name[at] && a->name[at] == b->name[at])
		at++;
	return byte_at(b, at) - byte_at(a, at);
}

static bool has_tail(const struct folder *folder, uint32_t node)
{
	return folder->pruned && pruned_tree_has_tail(folder->pruned, node);
}

static int add_steps(struct folder *folder, uint32_t parent)
{
	const struct profile_tree *tree = folder->tree;
	const struct tree_node *nodes = tree->nodes.items;
	size_t first = folder->steps.count;
	for (uint32_t node = parent + 1; node < nodes[parent].end; node = nodes[node].end) {
		struct step step = {profile_tree_label(tree, node)->name, node, false,
				    folder->prefix.size};
		if (profile_tree_self(tree, node) && !has_tail(folder, node))
			TRY(vector_append(&folder->steps, step));
		step.below = true;
		if (nodes[node].end > node + 1 || has_tail(folder, node))
			TRY(vector_append(&folder->steps, step));
	}
	vector_sort_tail(&folder->steps, first, compare_backwards);
	return 0;
}

static inline void add_name(const struct folder *folder, struct buffer *text, uint32_t label)
{
	const struct pooled_string *name = &folder->names.items[label];
	buffer_add(text, name->text, name->length);
}

static void add_weight(struct buffer *out, uint64_t weight)
{
	char text[sizeof(" 18446744073709551615")];
	size_t start = sizeof(text);
	do
		text[--start] = (char)('0' + weight % 10);
	while (weight /= 10);
	text[--start] = ' ';
	buffer_add(out, text + start, sizeof(text) - start);
}

static int add_tail(struct folder *folder, uint32_t node)
{
	const uint32_t *labels;
	size_t count;
	TRY(pruned_tree_tail(folder->pruned, node, &labels, &count));
	for (size_t i = 0; i < count; i++) {
		buffer_add_u8(&folder->out, ';');
		add_name(folder, &folder->out, labels[i]);
	}
	return 0;
}

static int add_line(struct folder *folder, uint32_t node)
{
	struct buffer *out = &folder->out;
	buffer_add(out, folder->prefix.bytes, folder->prefix.size);
	add_name(folder, out, folder->tree->nodes.items[node].label);
	if (has_tail(folder, node))
		TRY(add_tail(folder, node));
	if (folder->changes) {
		add_weight(out, folder->changes[node].self.before);
		add_weight(out, folder->changes[node].self.after);
	} else {
		add_weight(out, profile_tree_self(folder->tree, node));
	}
	buffer_add_u8(out, '\n');
	return buffer_status(out);
}

static int go_below(struct folder *folder, uint32_t node)
{
	const struct tree_node *nodes = folder->tree->nodes.items;
	/*
	 * If all of a node's weight reaches its first grandchild, it has one child, and no line
	 * ends at that child. Most nodes are like that, and leave nothing to sort.
	 */
	for (;; node++) {
		add_name(folder, &folder->prefix, nodes[node].label);
		buffer_add_u8(&folder->prefix, ';');
		if (nodes[node + 1].end == node + 2 || nodes[node + 2].total != nodes[node].total)
			break;
	}
	TRY(buffer_status(&folder->prefix));
	return add_steps(folder, node);
}

static int take_step(struct folder *folder, struct step step)
{
	folder->prefix.size = step.prefix_size;
	return step.below && !has_tail(folder, step.node) ? go_below(folder, step.node)
							  : add_line(folder, step.node);
}

static int write_lines(const struct profile_tree *tree, const struct pruned_tree *pruned,
		       const struct diff_node *changes, FILE *file)
{
	CLEANUP(folder_deinit)
	struct folder folder = {.tree = tree, .pruned = pruned, .changes = changes};
	struct buffer *out = &folder.out;
	vector_for_each(label, &tree->labels)
		TRY(vector_append(&folder.names,
				  (struct pooled_string){label->name, strlen(label->name)}));
	TRY(add_steps(&folder, 0));
	while (folder.steps.count) {
		TRY(take_step(&folder, folder.steps.items[--folder.steps.count]));
		if (out->size < FLUSH_SIZE && folder.steps.count)
			continue;
		if (fwrite(out->bytes, 1, out->size, file) < out->size)
			break;
		buffer_clear(out);
	}
	return 0;
}

int fold_write_pruned(const struct pruned_tree *pruned, FILE *file)
{
	return write_lines(&pruned->tree, pruned, NULL, file);
}

int fold_write(const struct profile_tree *tree, const struct diff_node *changes, FILE *file)
{
	return write_lines(tree, NULL, changes, file);
}
