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

int viewer_labels_add(struct viewer_labels *labels, const struct profile_label *label,
		      const char *module, uint32_t *id)
{
	enum flame_kind kind = flame_kind_of(label);
	uint32_t name_id, module_id;
	TRY(add_name(labels, label->name, &name_id));
	TRY(add_name(labels, module, &module_id));
	uint64_t key = id_map_key(name_id, module_id * FLAME_KIND_COUNT + kind);
	const uint32_t *known = id_map_find(&labels->ids, key);
	*id = known ? *known : (uint32_t)labels->ids.count;
	if (known)
		return 0;
	column_add(&labels->columns[0], name_id);
	column_add(&labels->columns[1], kind);
	column_add(&labels->columns[2], module_id);
	return id_map_set(&labels->ids, key, *id);
}

json_t *viewer_colour(uint32_t fill)
{
	return json_sprintf("#%06x", fill);
}

static json_t *describe_kind(enum flame_kind kind)
{
	uint32_t fill = palette_kinds[kind].fill;
	return json_pack(
		"{so so sb sb sb sb sb sb}", "label", value_text(palette_kinds[kind].label), "fill",
		viewer_colour(fill), "dark", palette_is_dark(fill), "isFrame",
		kind != FLAME_THREAD && kind != FLAME_STRUCTURE, "isCode", kind <= FLAME_CODE,
		"isThread", kind == FLAME_THREAD, "isKernel", kind == FLAME_KERNEL, "isWait",
		kind >= FLAME_SLEEPING && kind <= FLAME_OTHER_WAIT);
}

int viewer_labels_finish(const struct viewer_labels *labels, json_t *about, struct buffer *html)
{
	json_t *names = value_add_array(about, "names");
	for (uint32_t id = 0; id < string_pool_count(&labels->names); id++)
		TRY(value_append(names, json_string(string_pool_text(&labels->names, id))));
	json_t *kinds = value_add_array(about, "kinds");
	for (enum flame_kind kind = 0; kind < FLAME_KIND_COUNT; kind++)
		TRY(value_append(kinds, describe_kind(kind)));
	return part_add_columns(html, "labels", labels->columns, ARRAY_LENGTH(labels->columns));
}

void viewer_labels_deinit(struct viewer_labels *labels)
{
	string_pool_deinit(&labels->names);
	id_map_deinit(&labels->ids);
	columns_deinit(labels->columns, ARRAY_LENGTH(labels->columns));
	buffer_deinit(&labels->text);
}
