/* Puts the page together from the files of report/formats/html/assets/ and the data. */
#include "report/formats/html/assets.h"
#include "report/formats/html/viewer.h"

/* Writes the template up to `mark`, and gives what follows the mark. */
static const char *write_up_to(const char *template, const char *mark, FILE *out)
{
	const char *found = strstr(template, mark);
	(void)fwrite(template, 1, (size_t)(found - template), out);
	return found + strlen(mark);
}

/* The modules become one, in which each sees those before it, so their imports must go. */
static void write_script(FILE *out)
{
	for (const char *line = asset_viewer_script; *line;) {
		const char *end = strchrnul(line, '\n');
		end += *end != '\0';
		if (strncmp(line, "import ", strlen("import ")) != 0)
			(void)fwrite(line, 1, (size_t)(end - line), out);
		line = end;
	}
}

void viewer_write_document(const struct buffer *parts, FILE *out)
{
	const char *rest = write_up_to(asset_viewer_page, "<!-- style -->", out);
	(void)fprintf(out, "<style>\n%s</style>", asset_viewer_style);
	rest = write_up_to(rest, "<!-- data -->", out);
	(void)fwrite(parts->bytes, 1, parts->size, out);
	rest = write_up_to(rest, "<!-- script -->", out);
	(void)fputs("<script type=\"module\">\n", out);
	write_script(out);
	(void)fprintf(out, "</script>%s", rest);
}
