#include "report/formats/svg/flame.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "report/formats/svg/assets.h"
#include "report/formats/svg/palette.h"
#include "report/text/width.h"

/* In pixels. The script reads the ones that it needs from the document. */
enum {
	ROW_HEIGHT = 16,
	BASELINE = 11,
	LABEL_PADDING = 3,
	TITLE_HEIGHT = 26,
	CONTROLS_WIDTH = 390,
};
static const double char_width = 6.63;

struct drawing {
	const struct flame *flame;
	struct buffer *out;
	struct buffer printable; /* scratch space, as `line` is */
	struct buffer line;
	uint32_t width; /* between the margins */
	uint32_t y;	/* the bottom of what has been drawn */
};

static void drawing_deinit(struct drawing *drawing)
{
	buffer_deinit(&drawing->printable);
	buffer_deinit(&drawing->line);
}

static const char *printable(struct drawing *drawing, const char *text)
{
	drawing->printable.size = 0;
	text_add_printable(&drawing->printable, text);
	return buffer_text(&drawing->printable);
}

/* Appends any bytes as the text of an XML element, made printable and escaped. */
static void add_escaped(struct buffer *out, const char *text)
{
	static const char special[] = "&<>\"'";
	static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
	CLEANUP(buffer_deinit) struct buffer printable = {0};
	text_add_printable(&printable, text);
	for (const char *rest = buffer_text(&printable); *rest;) {
		size_t plain = strcspn(rest, special);
		buffer_add(out, rest, plain);
		rest += plain;
		if (*rest)
			buffer_add_text(out, entities[strchr(special, *rest++) - special]);
	}
	out->failed |= printable.failed;
}

static void draw_paragraph(struct drawing *drawing, const char *class, const char *label,
			   const char *text)
{
	size_t indent = strlen(label);
	size_t room = (size_t)(drawing->width / char_width) - indent;
	for (const char *rest = printable(drawing, text); *rest; label = "") {
		size_t size = width_wrap(rest, room);
		drawing->line.size = 0;
		buffer_add(&drawing->line, rest, size);
		drawing->y += ROW_HEIGHT;
		buffer_printf(drawing->out, "<text class=\"%s\" x=\"%d\" y=\"%u\">%-*s", class,
			      FLAME_MARGIN, drawing->y, (int)indent, label);
		add_escaped(drawing->out, buffer_text(&drawing->line));
		buffer_add_text(drawing->out, "</text>\n");
		rest += size + (rest[size] == ' ');
	}
}

static void draw_heading(struct drawing *drawing)
{
	const struct flame *flame = drawing->flame;
	drawing->y = TITLE_HEIGHT;
	buffer_printf(drawing->out, "<text id=\"title\" x=\"%d\" y=\"%u\">", FLAME_MARGIN,
		      drawing->y);
	add_escaped(drawing->out, flame->style.title);
	buffer_add_text(drawing->out, "</text>\n");
	drawing->y += 3;
	if (flame->style.subtitle)
		draw_paragraph(drawing, "subtitle", "", flame->style.subtitle);
	vector_for_each(warning, &flame->warnings->sentences)
		draw_paragraph(drawing, "warning", "Warning: ", *warning);
}

/* This and draw_legend() give the x at which what they drew ends. */
static double draw_legend_item(struct drawing *drawing, double x, const char *label, uint32_t fill)
{
	double width = 30 + (double)strlen(label) * char_width;
	if (x + width > drawing->width) {
		x = FLAME_MARGIN;
		drawing->y += ROW_HEIGHT;
	}
	buffer_printf(drawing->out,
		      "<rect x=\"%.0f\" y=\"%u\" width=\"11\" height=\"11\" fill=\"#%06x\"/>"
		      "<text x=\"%.0f\" y=\"%u\">%s</text>\n",
		      x, drawing->y - 10, fill, x + 16, drawing->y, label);
	return x + width;
}

static double draw_legend(struct drawing *drawing)
{
	bool present[FLAME_KIND_COUNT] = {0};
	vector_for_each(box, &drawing->flame->boxes)
		present[box->kind] = drawing->flame->style.palette->has_legend;
	double x = FLAME_MARGIN;
	for (enum flame_kind kind = 0; kind < FLAME_KIND_COUNT; kind++)
		if (present[kind] && palette_kinds[kind].label)
			x = draw_legend_item(drawing, x, palette_kinds[kind].label,
					     palette_kinds[kind].fill);
	if (drawing->flame->compares)
		for (const struct legend_item *item = palette_change_legend; item->label; item++)
			x = draw_legend_item(drawing, x, item->label, item->fill);
	return x;
}

static void draw_legend_and_controls(struct drawing *drawing)
{
	drawing->y += ROW_HEIGHT + 5;
	double legend_end = draw_legend(drawing);
	if (legend_end > FLAME_MARGIN && legend_end + CONTROLS_WIDTH > drawing->width)
		drawing->y += ROW_HEIGHT;
	int right = FLAME_MARGIN + (int)drawing->width;
	buffer_printf(drawing->out,
		      "<g id=\"controls\" text-anchor=\"end\" transform=\"translate(%d %u)\">"
		      "<text id=\"matched\" x=\"-180\"/>"
		      "<text id=\"reset\" class=\"button hidden\" x=\"-95\">Reset zoom</text>"
		      "<text id=\"search\" class=\"button\">Search</text></g>\n",
		      right, drawing->y);
	drawing->y += FLAME_MARGIN;
}

static void add_amount(const struct drawing *drawing, uint64_t weight)
{
	const struct flame *flame = drawing->flame;
	if (flame->microseconds) {
		uint64_t ns = MIN(weight, UINT64_MAX / NS_PER_US) * NS_PER_US;
		buffer_add_text(drawing->out, units_duration(ns).text);
	} else {
		if (flame->scale > 1)
			buffer_printf(drawing->out, "%.15g ",
				      (double)weight / (double)flame->scale);
		else
			buffer_printf(drawing->out, "%s ", units_count(weight).text);
		add_escaped(drawing->out, flame->style.count_name);
	}
}

static void add_weight(const struct drawing *drawing, uint64_t weight)
{
	double total = (double)drawing->flame->boxes.items[0].weight;
	add_amount(drawing, weight);
	buffer_printf(drawing->out, ", %.2f%%", 100 * (double)weight / total);
}

static void add_change(const struct drawing *drawing, const struct flame_box *box)
{
	uint64_t after = box->weight - box->before;
	add_amount(drawing, box->before);
	buffer_add_text(drawing->out, " \u2192 ");
	add_amount(drawing, after);
	if (box->before && after)
		buffer_printf(drawing->out, " (%+.1f%%)",
			      100 * ((double)after - (double)box->before) / (double)box->before);
	else if (box->on_both_sides)
		buffer_add_text(drawing->out,
				after ? " (new on this path)" : " (gone on this path)");
	else
		buffer_add_text(drawing->out, after ? " (new)" : " (gone)");
	buffer_printf(drawing->out, ", %s", box->verdict);
}

/* The browser shows this on hover. The script takes its first line as the name. */
static void draw_tip(const struct drawing *drawing, const struct flame_box *box)
{
	buffer_add_text(drawing->out, "<title>");
	add_escaped(drawing->out, box->name);
	buffer_add_text(drawing->out, "\n");
	if (drawing->flame->compares)
		add_change(drawing, box);
	else
		add_weight(drawing, box->weight);
	if (!drawing->flame->compares && box->self && box->self != box->weight) {
		buffer_add_text(drawing->out, "\nself: ");
		add_weight(drawing, box->self);
	}
	if (box->module) {
		buffer_add_text(drawing->out,
				box->kind == FLAME_INLINED ? "\ninlined, in " : "\nin ");
		add_escaped(drawing->out, box->module);
	}
	buffer_add_text(drawing->out, "</title>");
}

static void draw_box(struct drawing *drawing, const struct flame_box *box, uint32_t y)
{
	const struct flame *flame = drawing->flame;
	double scale = drawing->width / (double)flame->boxes.items[0].weight;
	double x = FLAME_MARGIN + (double)box->start * scale;
	double width = (double)box->weight * scale;
	uint32_t fill = flame->style.palette->fill(box);

	buffer_printf(drawing->out, "<g%s data-at=\"%u %" PRIu64 " %" PRIu64 "\">",
		      palette_is_dark(fill) ? " class=\"dark\"" : "", box->depth, box->start,
		      box->weight);
	draw_tip(drawing, box);
	buffer_printf(drawing->out,
		      "<rect x=\"%.1f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"#%06x\"/>"
		      "<text x=\"%.1f\" y=\"%u\">",
		      x, y, width > 3 ? width - 0.5 : width, ROW_HEIGHT - 1, fill,
		      x + LABEL_PADDING, y + BASELINE);
	double room = (width - 2 * LABEL_PADDING) / char_width;
	if (room >= 3) {
		drawing->line.size = 0;
		width_add_fitted(&drawing->line, printable(drawing, box->name), (size_t)room,
				 "\u2026");
		add_escaped(drawing->out, buffer_text(&drawing->line));
	}
	buffer_add_text(drawing->out, "</text></g>\n");
}

static void draw_boxes(struct drawing *drawing)
{
	const struct flame *flame = drawing->flame;
	uint32_t deepest = flame_depth(flame);
	buffer_printf(drawing->out,
		      "<g id=\"frames\" data-left=\"%d\" data-width=\"%u\" data-char=\"%.2f\" "
		      "data-pad=\"%d\" data-omitted=\"%d\">\n",
		      FLAME_MARGIN, drawing->width, char_width, LABEL_PADDING, flame->omitted);
	vector_for_each(box, &flame->boxes) {
		uint32_t row = flame->style.inverted ? box->depth : deepest - box->depth;
		draw_box(drawing, box, drawing->y + row * ROW_HEIGHT);
	}
	buffer_add_text(drawing->out, "</g>\n");
	drawing->y += (deepest + 1) * ROW_HEIGHT + FLAME_MARGIN;
}

int flame_draw(const struct flame *flame, FILE *out)
{
	/* The document opens with its height, which is known only once the body is drawn. */
	CLEANUP(buffer_deinit) struct buffer body = {0};
	CLEANUP(drawing_deinit)
	struct drawing drawing = {
		.flame = flame, .out = &body, .width = flame->style.width - 2 * FLAME_MARGIN};
	draw_heading(&drawing);
	draw_legend_and_controls(&drawing);
	draw_boxes(&drawing);

	if (body.failed || drawing.printable.failed || drawing.line.failed)
		return -ENOMEM;
	(void)fprintf(out,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" height=\"%u\" "
		      "viewBox=\"0 0 %u %u\">\n<style><![CDATA[\n%s]]></style>\n"
		      "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		      flame->style.width, drawing.y, flame->style.width, drawing.y,
		      asset_flame_style);
	(void)fwrite(body.bytes, 1, body.size, out);
	(void)fprintf(
		out,
		"<g id=\"tip\"><rect/><text/></g>\n<script><![CDATA[\n%s]]></script>\n</svg>\n",
		asset_flame_script);
	return 0;
}

uint32_t flame_depth(const struct flame *flame)
{
	uint32_t deepest = 0;
	vector_for_each(box, &flame->boxes)
		deepest = MAX(deepest, box->depth);
	return deepest;
}
