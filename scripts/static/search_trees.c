/*
 * What Debian 13's static libdw and libelf lack. Version 0.192 of elfutils began to call the C
 * library's search trees through these functions, and left them out of its archives. They are
 * linked after those archives, and so are used only where they are missing.
 *
 * An elfutils tree starts with its root. A lock may follow, which is not needed here, because no
 * two of our threads use one handle of libdw or libelf at once.
 */
#include <search.h>
#include <stddef.h>

typedef int compare_nodes(const void *first, const void *second);
typedef void free_node(void *node);

void eu_search_tree_init(void **root);
void eu_search_tree_fini(void **root, free_node *release);
void eu_tdestroy(void **root, free_node *release);
void *eu_tsearch(const void *key, void **root, compare_nodes *compare);
void *eu_tfind(const void *key, void **root, compare_nodes *compare);
void *eu_tdelete(const void *key, void **root, compare_nodes *compare);

void eu_search_tree_init(void **root)
{
	*root = NULL;
}

void eu_search_tree_fini(void **root, free_node *release)
{
	eu_tdestroy(root, release);
}

void eu_tdestroy(void **root, free_node *release)
{
	tdestroy(*root, release);
	*root = NULL;
}

void *eu_tsearch(const void *key, void **root, compare_nodes *compare)
{
	return tsearch(key, root, compare);
}

void *eu_tfind(const void *key, void **root, compare_nodes *compare)
{
	return tfind(key, root, compare);
}

void *eu_tdelete(const void *key, void **root, compare_nodes *compare)
{
	return tdelete(key, root, compare);
}
