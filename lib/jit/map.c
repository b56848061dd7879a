#include "base/text_line.h"
#include "jit/files.h"

static int parse_line(struct jit_map *map, struct jit_table *table, struct cursor line,
		      uint64_t written)
{
	text_line_skip_blanks(&line);
	struct jit_code code = {.start = text_line_hex(&line), .born_is_guess = true};
	text_line_skip_blanks(&line);
	code.size = text_line_hex(&line);
	size_t before_blanks = line.left;
	text_line_skip_blanks(&line);
	if (line.failed || line.left == before_blanks)
		return 0;
	/* A later line always replaces an earlier one. */
	code.born = map->last_born = MAX(written, map->last_born + 1);
	return jit_table_add(table, code, (const char *)line.at,
			     line.left - text_line_ends_with(line, "\r"));
}

int jit_map_parse(struct jit_map *map, struct jit_table *table, const void *bytes, size_t size,
		  size_t *taken)
{
	struct cursor text = cursor_over(bytes, size);
	uint64_t span = map->until > map->since ? map->until - map->since : 0;
	for (struct cursor line; text_line_next(&text, &line); map->in_long_line = false)
		if (!map->in_long_line)
			TRY(parse_line(map, table, line,
				       map->since + span / size * (size - text.left)));
	if (text.left >= JIT_PIECE_MIN) {
		if (!map->in_long_line)
			TRY(parse_line(map, table, text, map->since + span));
		map->in_long_line = true;
		text.left = 0;
	}
	*taken = size - text.left;
	return 0;
}
