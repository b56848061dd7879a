#include "event/line_texts.h"

#include "base/id_map.h"
#include "event/texts.h"

static uint64_t hash_line(uint32_t module, const char *file, uint32_t line)
{
	return hash_pair(hash_bytes(file, strlen(file)), id_map_key(module, line));
}

const struct event_line_text *line_texts_find(const struct line_texts *texts, uint32_t module,
					      const char *file, uint32_t line)
{
	const struct hash_index *index = line ? &texts->by_line : &texts->by_file;
	hash_index_for_each(probe, index, hash_line(module, file, line)) {
		const struct event_line_text *known = &texts->lines.items[probe.id];
		if (known->module == module && (!line || known->line == line) &&
		    !strcmp(known->file, file))
			return known;
	}
	return NULL;
}

int line_texts_add(struct line_texts *texts, const struct event_line_text *line)
{
	struct event_line_text kept = *line;
	TRY(event_keep_text(&texts->strings, &kept.file));
	if (!kept.line || line_texts_find(texts, kept.module, kept.file, kept.line))
		return 0;
	TRY(event_keep_text(&texts->strings, &kept.text));
	bool is_new_file = !line_texts_find(texts, kept.module, kept.file, 0);
	uint32_t id = (uint32_t)texts->lines.count;
	TRY(vector_append(&texts->lines, kept));
	if (is_new_file)
		TRY(hash_index_add(&texts->by_file, hash_line(kept.module, kept.file, 0), id));
	return hash_index_add(&texts->by_line, hash_line(kept.module, kept.file, kept.line), id);
}

void line_texts_deinit(struct line_texts *texts)
{
	vector_deinit(&texts->lines);
	hash_index_deinit(&texts->by_line);
	hash_index_deinit(&texts->by_file);
	string_pool_deinit(&texts->strings);
}
