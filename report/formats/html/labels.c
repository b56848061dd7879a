#include "report/formats/html/labels.h"

#include "base/text.h"
#include "report/formats/svg/layout.h"
#include "report/formats/svg/palette.h"
#include "report/text/value.h"

static int add_name(struct viewer_labels *labels, const char *name, uint32_t *id)
{
	buffer_clear(&labels->text);
	text_add_printable(&labels->text, name);
	TRY(buffer_status(&labels->text));
	return string_pool_add(&labels->names, (const char *)labels->text.bytes, labels->text.size,
			       id);
}

/* These are the rules of lib/profile/reshape.c, which assets/reshape.js then needs only look up. */
static int find_role(struct viewer_labels *labels, const struct profile_label *label,
		     struct viewer_label *added)
{
	added->is_code = label->raw && label->kind != LABEL_MARKER;
	if (!added->is_code || (label->unnamed && !label->by_offset))
		return 0;
	buffer_clear(&labels->text);
	buffer_add_text(&labels->text, label->function);
	if (label->identity)
		buffer_printf(&labels->text, ";%s;%s", label->identity->detail,
			      label->identity->module);
	TRY(buffer_status(&labels->text));
	return string_pool_add(&labels->functions, (const char *)labels->text.bytes,
			       labels->text.size, &added->function);
}

int viewer_labels_add(struct viewer_labels *labels, const struct profile_label *label,
		      const char *module, uint32_t *id)
{
	struct viewer_label added = {.kind = flame_kind_of(label)};
	TRY(add_name(labels, label->name, &added.name));
	TRY(add_name(labels, label->identity ? label->identity->module : module, &added.module));
	if (label->identity) {
		CLEANUP(buffer_deinit) struct buffer qualified = {0};
		label_add_qualified_name(&qualified, label);
		TRY(add_name(labels, buffer_text(&qualified), &added.qualified_name));
		TRY(buffer_status(&qualified));
	}
	TRY(find_role(labels, label, &added));
	uint64_t hash = hash_bytes(&added, sizeof(added));
	hash_index_for_each(probe, &labels->index, hash) {
		*id = probe.id;
		if (!memcmp(&labels->all.items[probe.id], &added, sizeof(added)))
			return 0;
	}
	*id = (uint32_t)labels->all.count;
	column_add(&labels->columns[0], added.name);
	column_add(&labels->columns[1], added.kind);
	column_add(&labels->columns[2], added.module);
	column_add(&labels->roles[0], added.is_code);
	column_add(&labels->roles[1], added.function);
	TRY(vector_append(&labels->all, added));
	return hash_index_add(&labels->index, hash, *id);
}

json_t *viewer_colour(uint32_t fill)
{
	return json_sprintf("#%06x", fill);
}

static json_t *describe_kind(enum flame_kind kind)
{
	uint32_t fill = palette_kinds[kind].fill;
	return json_pack(
		"{so so sb sb sb sb sb sb sb sb}", "label", value_text(palette_kinds[kind].label),
		"fill", viewer_colour(fill), "dark", palette_is_dark(fill), "isFrame",
		kind != FLAME_THREAD && kind != FLAME_STRUCTURE, "isCode", kind <= FLAME_CODE,
		"isThread", kind == FLAME_THREAD, "isKernel", kind == FLAME_KERNEL, "isWait",
		kind >= FLAME_SLEEPING && kind <= FLAME_OTHER_WAIT, "isSeparator",
		kind == FLAME_STRUCTURE, "isMissing", kind == FLAME_MISSING);
}

json_t *viewer_marker(struct profile_label marker)
{
	return json_pack("{ss si}", "name", marker.name, "kind", flame_kind_of(&marker));
}

int viewer_labels_finish(const struct viewer_labels *labels, json_t *about, struct buffer *html)
{
	TRY(value_set(about, "hiddenMarker", viewer_marker(label_of_marker(LABEL_MARKER_HIDDEN))));
	json_t *names = value_add_array(about, "names");
	for (uint32_t id = 0; id < string_pool_count(&labels->names); id++)
		TRY(value_append(names, json_string(string_pool_text(&labels->names, id))));
	/* Few labels have one, so these are pairs of a label and a name. */
	json_t *qualified = value_add_array(about, "qualifiedNames");
	TRY(qualified ? 0 : -ENOMEM);
	for (size_t id = 0; id < labels->all.count; id++)
		if (labels->all.items[id].qualified_name)
			TRY(value_append(
				qualified,
				json_pack("[oo]", value_count(id),
					  value_count(labels->all.items[id].qualified_name))));
	json_t *kinds = value_add_array(about, "kinds");
	for (enum flame_kind kind = 0; kind < FLAME_KIND_COUNT; kind++)
		TRY(value_append(kinds, describe_kind(kind)));
	TRY(part_add_columns(html, "roles", labels->roles, ARRAY_LENGTH(labels->roles)));
	return part_add_columns(html, "labels", labels->columns, ARRAY_LENGTH(labels->columns));
}

void viewer_labels_deinit(struct viewer_labels *labels)
{
	string_pool_deinit(&labels->names);
	vector_deinit(&labels->all);
	hash_index_deinit(&labels->index);
	columns_deinit(labels->columns, ARRAY_LENGTH(labels->columns));
	columns_deinit(labels->roles, ARRAY_LENGTH(labels->roles));
	string_pool_deinit(&labels->functions);
	buffer_deinit(&labels->text);
}
