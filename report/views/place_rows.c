#include "report/views/place_rows.h"

#include "report/text/table.h"
#include "report/text/value.h"
#include "report/text/width.h"

enum {
	MINOR_PART = 50, /* a summary omits places with under a 50th of the busy threads' waiting */
};

static const struct {
	const char *name;
	const char *title;
	size_t summary_rows;
} kinds[WAIT_KIND_COUNT] = {
	[WAIT_HELD_UP] = {"held_up", "Held up", 4},
	[WAIT_OTHER] = {"other", "Sleeping, waiting for an answer, or unclear", 3},
	[WAIT_FOR_WORK] = {"for_work", "Probably waiting for work", 2},
	[WAIT_IDLE] = {"idle", "Idle", 6},
};

const char *place_rows_kind_name(enum wait_kind kind)
{
	return kinds[kind].name;
}

static json_t *place_row(const struct places *places, const struct place *place)
{
	return json_pack("{so ss so so so so sb so}", "comm", value_text(place->waiter.comm),
			 "cause", cause_name(place->cause), "where",
			 value_text(place->waiter.where.text), "ns", value_count(place->ns),
			 "percent", value_percent(place->ns, places->total_ns), "waits",
			 value_measured(place->count, place->count), "cause_guessed",
			 place->guessed, "thread_count", value_count(place->thread_count));
}

static json_t *waker_of(const struct place *place)
{
	bool interrupt = place->waker_kind == SCHED_WAKER_INTERRUPT;
	enum label_marker marker = interrupt ? LABEL_MARKER_INTERRUPT : LABEL_MARKER_UNKNOWN_WAKER;
	const char *comm = place->waker.comm ? place->waker.comm : label_of_marker(marker).name;
	return json_pack("{s{ss so so}}", "waker", "kind", interrupt ? "interrupt" : "task", "comm",
			 value_text(comm), "where", value_text(place->waker.where.text));
}

static json_t *heaviest_rows(struct site_finder *finder, const struct profile_weights *weights,
			     enum place_grouping grouping, size_t limit)
{
	CLEANUP(places_deinit) struct places places = {.wheres.sites = finder};
	if (places_build(&places, weights, grouping) < 0)
		return NULL;
	AUTO_VALUE json_t *rows = json_array();
	/* The second round takes the idle threads, which the first passes over. */
	for (int round = 0; round < 2; round++) {
		vector_for_each(place, &places.all) {
			if (json_array_size(rows) == limit || (place->kind == WAIT_IDLE) != round)
				continue;
			json_t *row = place_row(&places, place);
			if (grouping == PLACES_BY_WAKER)
				row = value_join(row, waker_of(place));
			if (value_append(rows, row) < 0)
				return NULL;
		}
	}
	return TAKE(rows);
}

json_t *place_rows_by_comm(struct site_finder *finder, const struct profile_weights *weights,
			   size_t limit)
{
	return heaviest_rows(finder, weights, PLACES_BY_COMM, limit);
}

json_t *place_rows_by_waker(struct site_finder *finder, const struct profile_weights *weights,
			    size_t limit)
{
	return heaviest_rows(finder, weights, PLACES_BY_WAKER, limit);
}

/* The distinct names of the threads and pools that wait in this way, heaviest place first. */
static json_t *comms_of_kind(const struct places *places, enum wait_kind kind)
{
	CLEANUP(string_pool_deinit) struct string_pool seen = {0};
	AUTO_VALUE json_t *comms = json_array();
	vector_for_each(place, &places->all) {
		size_t known = seen.strings.count;
		if (place->kind != kind || !place->waiter.comm)
			continue;
		if (!string_pool_copy(&seen, place->waiter.comm) ||
		    (seen.strings.count > known &&
		     value_append(comms, value_text(place->waiter.comm)) < 0))
			return NULL;
	}
	return TAKE(comms);
}

static json_t *kind_row(const struct places *places, enum wait_kind kind, size_t limit)
{
	uint64_t ns = places->kinds[kind].ns;
	uint64_t whole = kind == WAIT_IDLE ? ns : places->total_ns - places->kinds[WAIT_IDLE].ns;
	AUTO_VALUE json_t *rows = json_array();
	size_t count = 0;
	vector_for_each(place, &places->all) {
		if (place->kind != kind)
			continue;
		bool listed = limit ? count < limit
				    : count < kinds[kind].summary_rows &&
					      (place->ns >= whole / MINOR_PART ||
					       place == places->all.items);
		count++;
		if (listed && value_append(rows, value_join(place_row(places, place),
							    json_pack("{sb}", "in_turns",
								      place->in_turns))) < 0)
			return NULL;
	}
	return json_pack("{ss so so so so so so}", "kind", kinds[kind].name, "ns", value_count(ns),
			 "percent", value_percent(ns, places->total_ns), "thread_count",
			 value_count(places->kinds[kind].thread_count), "place_count",
			 value_count(count), "comms", comms_of_kind(places, kind), "places",
			 TAKE(rows));
}

json_t *place_rows_by_kind(const struct places *places, size_t limit)
{
	AUTO_VALUE json_t *rows = json_array();
	for (enum wait_kind kind = 0; kind < WAIT_KIND_COUNT; kind++)
		if (places->kinds[kind].ns && value_append(rows, kind_row(places, kind, limit)) < 0)
			return NULL;
	return TAKE(rows);
}

static const struct column columns[] = {
	{"SHARE", "percent", STYLE_PERCENT, false},
	{"TIME", "ns", STYLE_DURATION, false},
	{"WAITS", "waits", STYLE_COUNT, false},
	{"CAUSE", "cause", STYLE_TEXT, false},
	{"THREAD", "comm", STYLE_TEXT, true},
	{"WHERE", "where", STYLE_CALLS, true},
	{0},
};

/* Appends "worker-* (8)", or just the name of a single thread. */
static void add_threads(struct buffer *out, const char *comm, uint64_t count)
{
	buffer_add_text(out, comm);
	if (count > 1)
		buffer_printf(out, " (%s)", units_count(count).text);
}

/* Gives copies of the rows, with their cause and threads as a table shows them. */
static json_t *shown_rows(struct page *page, const json_t *rows)
{
	json_t *shown = json_array();
	for (size_t i = 0; i < json_array_size(rows); i++) {
		json_t *row = json_array_get(rows, i);
		CLEANUP(buffer_deinit) struct buffer threads = {0}, cause = {0};
		add_threads(&threads, value_text_at(row, "comm"),
			    value_count_at(row, "thread_count"));
		buffer_printf(&cause, "%s%s", value_text_at(row, "cause"),
			      json_is_true(value_at(row, "cause_guessed")) ? "?" : "");
		json_t *cells = json_pack("{so so}", "comm", value_from_buffer(&threads), "cause",
					  value_from_buffer(&cause));
		page->text.failed |=
			value_append(shown, value_join(json_deep_copy(row), cells)) < 0;
	}
	return shown;
}

static bool any_has(const json_t *rows, const char *key)
{
	for (size_t i = 0; i < json_array_size(rows); i++)
		if (json_is_true(value_at(json_array_get(rows, i), key)))
			return true;
	return false;
}

static void print_guess_note(struct page *page)
{
	page_paragraph(page, "  ", "A cause with \"?\" is a guess, from the names of the callers.");
}

void place_rows_print_wakers(struct page *page, const json_t *rows)
{
	AUTO_VALUE json_t *shown = shown_rows(page, rows);
	struct table table = {.columns = columns};
	table_measure(&table, shown);
	table_print_row(page, &table, NULL);
	for (size_t i = 0; i < json_array_size(shown); i++) {
		const json_t *row = json_array_get(shown, i);
		CLEANUP(buffer_deinit) struct buffer waker = {0};
		buffer_printf(&waker, "woken by %s", value_text_at(row, "waker.comm"));
		if (value_at(row, "waker.where"))
			buffer_printf(&waker, " in %s", value_text_at(row, "waker.where"));
		table_print_row(page, &table, row);
		table_print_below(page, &table, buffer_text(&waker));
		page->text.failed |= waker.failed;
	}
}

/* Names as many of the idle threads as fit on a line, and their place if they have just one. */
static void print_idle_line(struct page *page, const json_t *kind)
{
	CLEANUP(buffer_deinit) struct buffer line = {0};
	uint64_t count = value_count_at(kind, "thread_count");
	buffer_printf(&line, "  Idle: %s (%s) in %s %s",
		      page_number(kind, "ns", STYLE_DURATION).text,
		      page_number(kind, "percent", STYLE_PERCENT).text, units_count(count).text,
		      count == 1 ? "thread" : "threads");
	const json_t *comms = value_at(kind, "comms");
	for (size_t i = 0; i < json_array_size(comms); i++) {
		const char *comm = json_string_value(json_array_get(comms, i)) ?: "-";
		if (i && width_of(buffer_text(&line)) + width_of(comm) + strlen(", , ...") >
				 page->width) {
			buffer_add_text(&line, ", ...");
			break;
		}
		buffer_printf(&line, "%s%s", i ? ", " : ": ", comm);
	}
	const json_t *heaviest = json_array_get(value_at(kind, "places"), 0);
	const char *where = json_string_value(value_at(heaviest, "where"));
	if (value_count_at(kind, "place_count") == 1 && where &&
	    width_of(buffer_text(&line)) + strlen(", in ") + width_of(where) <= page->width)
		buffer_printf(&line, ", in %s", where);
	page_line(page, "%s", buffer_text(&line));
	page->text.failed |= line.failed;
}

static void print_kind(struct page *page, struct table *table, enum wait_kind kind,
		       const json_t *sum, const json_t *shown)
{
	page_printf(page, "  %s: %s (%s)\n", kinds[kind].title,
		    page_number(sum, "ns", STYLE_DURATION).text,
		    page_number(sum, "percent", STYLE_PERCENT).text);
	for (size_t i = 0; i < json_array_size(shown); i++) {
		const json_t *row = json_array_get(shown, i);
		bool in_turns = json_is_true(value_at(row, "in_turns"));
		table->one_line = kind != WAIT_HELD_UP && !in_turns;
		table_print_row(page, table, row);
		if (in_turns)
			table_print_below(page, table, "(they take turns: a lock, or little work)");
	}
}

static const json_t *find_kind(const json_t *rows, enum wait_kind kind)
{
	for (size_t i = 0; i < json_array_size(rows); i++)
		if (!strcmp(value_text_at(json_array_get(rows, i), "kind"), kinds[kind].name))
			return json_array_get(rows, i);
	return NULL;
}

void place_rows_print_kinds(struct page *page, const json_t *rows, bool fold_idle)
{
	enum wait_kind end = fold_idle ? WAIT_IDLE : WAIT_KIND_COUNT;
	struct table table = {.columns = columns};
	json_t *shown[WAIT_KIND_COUNT];
	bool has_rows = false, has_guess = false;
	for (enum wait_kind kind = 0; kind < end; kind++) {
		shown[kind] = shown_rows(page, value_at(find_kind(rows, kind), "places"));
		table_measure(&table, shown[kind]);
		has_rows |= json_array_size(shown[kind]) > 0;
		has_guess |= any_has(shown[kind], "cause_guessed");
	}
	if (has_rows)
		table_print_row(page, &table, NULL);
	for (enum wait_kind kind = 0; kind < end; kind++) {
		const json_t *row = find_kind(rows, kind);
		if (json_array_size(shown[kind]) ||
		    json_number_value(value_at(row, "percent")) >= 100.0 / MINOR_PART)
			print_kind(page, &table, kind, row, shown[kind]);
		json_decref(shown[kind]);
	}
	if (fold_idle && find_kind(rows, WAIT_IDLE))
		print_idle_line(page, find_kind(rows, WAIT_IDLE));
	if (has_guess)
		print_guess_note(page);
}

const json_t *place_rows_heaviest(const json_t *rows)
{
	const json_t *held_up =
		json_array_get(value_at(find_kind(rows, WAIT_HELD_UP), "places"), 0);
	const json_t *other = json_array_get(value_at(find_kind(rows, WAIT_OTHER), "places"), 0);
	return value_count_at(other, "ns") > value_count_at(held_up, "ns") ? other : held_up;
}

void place_rows_add_sentence(struct buffer *out, const json_t *place)
{
	add_threads(out, value_text_at(place, "comm"), value_count_at(place, "thread_count"));
	buffer_printf(out, " waited %s (%s)", page_number(place, "ns", STYLE_DURATION).text,
		      page_number(place, "percent", STYLE_PERCENT).text);
	if (value_at(place, "where"))
		buffer_printf(out, " in %s", value_text_at(place, "where"));
	buffer_printf(out, "; %s: %s.",
		      json_is_true(value_at(place, "cause_guessed")) ? "likely cause" : "cause",
		      value_text_at(place, "cause"));
}
