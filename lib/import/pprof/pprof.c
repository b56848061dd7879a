#include "lib/import/pprof/pprof.h"

#include <inttypes.h>

#include "event/info.h"
#include "lib/import/pprof/locations.h"
#include "lib/import/pprof/types.h"

struct importer {
	struct pprof_message message;
	struct emitter emitter;
	struct pprof_locations locations;
	struct totals totals;
	struct pprof_types types;
	struct buffer text;
};

/* What a sample's labels say. */
struct labels {
	struct span comm;
	uint32_t pid;
	uint32_t tid;
	enum task_state state;
	bool unsampled_kernel;
};

static void importer_deinit(struct importer *importer)
{
	pprof_message_deinit(&importer->message);
	emitter_deinit(&importer->emitter);
	pprof_locations_deinit(&importer->locations);
	totals_deinit(&importer->totals);
	pprof_types_deinit(&importer->types);
	buffer_deinit(&importer->text);
}

bool pprof_recognize(struct cursor start)
{
	/* The tags of all the fields of a profile. */
	static const char tags[] = "\x0a\x12\x1a\x22\x2a\x32\x38\x40\x48\x50\x5a\x60\x68\x6a\x70";
	/* Those of the fields that hold a message whose own first field is a number. */
	static const char message_tags[] = "\x0a\x12\x1a\x22\x2a\x5a";
	if (!start.left || !is_one_of((char)*start.at, tags))
		return false;
	for (size_t i = 0; i + 4 <= MIN(start.left, PPROF_RECOGNIZE_SIZE); i++) {
		const uint8_t *at = start.at + i;
		/* In UTF-16 text, every other byte is 0. */
		bool starts_strings = at[0] == 0x32 && !at[1] && at[2] == 0x32 && at[3];
		bool starts_sample = at[0] == 0x12 && at[2] == 0x0a;
		if (starts_strings || starts_sample ||
		    (is_one_of((char)at[0], message_tags) && at[2] == 0x08))
			return true;
	}
	return false;
}

int pprof_refuse_legacy(struct cursor start, struct error *error)
{
	static const char *const openings[] = {
		"heap profile:", "goroutine profile:", "threadcreate profile:", "--- contention",
		"--- mutex:",	 "--- heapz ",	       "--- threadz "};
	struct span text = {(const char *)start.at, start.left};
	/* A CPU profile of gperftools starts with these three words. */
	static const uint64_t cpu_header[] = {0, 3, 0};
	bool is_cpu = start.left >= sizeof(cpu_header) &&
		      !memcmp(start.at, cpu_header, sizeof(cpu_header));
	if (!is_cpu && !span_starts_any(text, openings, ARRAY_LENGTH(openings)))
		return 0;
	return error_set(error, EINVAL,
			 "it is in one of pprof's legacy formats; convert it with: "
			 "go tool pprof -proto -output profile.pb.gz PROGRAM FILE");
}

/* Profilers write "thread name", "thread_name" or "thread.name". */
static bool is_key(struct span key, const char *first, const char *second)
{
	return span_take(&key, first) && key.size && is_one_of(*key.at, " _.") &&
	       span_is(span_from(key, 1), second);
}

static uint32_t id_of(const Pprof__Label *label, struct span text)
{
	uint64_t id = (uint64_t)label->number;
	return (!text.size || span_is_number(text, &id)) && id <= INT32_MAX ? (uint32_t)id : 0;
}

static enum task_state state_of(struct span text)
{
	for (enum task_state state = TASK_RUNNABLE; state < TASK_STATE_COUNT; state++)
		if (span_is(text, task_state_name(state)))
			return state;
	return TASK_UNKNOWN;
}

static int read_labels(struct importer *importer, const Pprof__Sample *sample,
		       struct labels *labels, struct error *error)
{
	*labels = (struct labels){.comm = span_of("")};
	for (size_t i = 0; i < sample->n_labels; i++) {
		const Pprof__Label *label = sample->labels[i];
		struct span key, text;
		TRY(pprof_message_text(&importer->message, label->key, &key, error));
		TRY(pprof_message_text(&importer->message, label->value, &text, error));
		if (span_is(key, "comm") || span_is(key, "thread") ||
		    is_key(key, "thread", "name") || is_key(key, "thread", "comm"))
			labels->comm = text;
		else if (span_is(key, "pid") || is_key(key, "process", "id") ||
			 is_key(key, "process", "pid"))
			labels->pid = id_of(label, text);
		else if (span_is(key, "tid") || is_key(key, "thread", "id"))
			labels->tid = id_of(label, text);
		if (span_is(key, "state")) {
			labels->state = state_of(text);
			labels->unsampled_kernel = span_is(text, "unsampled kernel");
		}
	}
	return 0;
}

static int find_states(struct importer *importer, bool *has_states, struct error *error)
{
	const Pprof__Profile *profile = importer->message.profile;
	*has_states = false;
	for (size_t i = 0; i < profile->n_samples && !*has_states; i++) {
		struct labels labels;
		TRY(read_labels(importer, profile->samples[i], &labels, error));
		*has_states = labels.state != TASK_UNKNOWN;
	}
	return 0;
}

static int add_unsampled_kernel(struct emitter *emitter, uint32_t *stack, struct error *error)
{
	struct event_module kernel = {.kind = MODULE_KERNEL, .flags = MODULE_NAMES_FINAL};
	uint32_t frame;
	TRY(emitter_module(emitter, kernel, span_of("[kernel]"), &kernel.id, error));
	TRY(emitter_frame(emitter, kernel.id, span_of("[unsampled kernel]"), 0, &frame, error));
	return emitter_stack(emitter, &frame, 1, stack, error);
}

static int add_samples(struct importer *importer, struct error *error)
{
	const Pprof__Profile *profile = importer->message.profile;
	struct totals *totals = &importer->totals;
	/* In an export of folded lines, each stack starts with the name that its label repeats. */
	bool is_folded = true;
	for (size_t i = 0; i < profile->n_samples; i++) {
		const Pprof__Sample *sample = profile->samples[i];
		struct labels labels;
		struct span outermost;
		TRY(read_labels(importer, sample, &labels, error));
		struct total total = {.thread = {.pid = labels.pid, .tid = labels.tid}};
		TRY(string_pool_add(&totals->texts, labels.comm.at, labels.comm.size,
				    &total.thread.comm));
		TRY(pprof_locations_stack(&importer->locations, sample, &total.stack, &outermost,
					  error));
		if (labels.unsampled_kernel && !total.stack)
			TRY(add_unsampled_kernel(&importer->emitter, &total.stack, error));
		is_folded &= !labels.pid && !labels.tid && span_is(outermost, labels.comm.at);
		TRY(pprof_types_add(&importer->types, sample, total, labels.state, error));
	}
	vector_for_each(source, &totals->sources)
		source->flags |= is_folded ? SOURCE_WHOLE_STACKS : 0;
	return 0;
}

static int send_info(struct importer *importer, const char *key, struct error *error)
{
	struct event event = {EVENT_INFO, .info = {key, buffer_text(&importer->text)}};
	TRY(buffer_status(&importer->text));
	if (importer->text.size)
		TRY(event_send(importer->emitter.sink, &event, error));
	buffer_clear(&importer->text);
	return 0;
}

static int describe(struct importer *importer, struct error *error)
{
	enum {
		COMMENTS_SIZE_MAX = 4096
	};
	const Pprof__Profile *profile = importer->message.profile;
	struct buffer *out = &importer->text;
	struct span text = span_of("");
	/* The first mapping is the main program's. */
	if (profile->n_mappings)
		TRY(pprof_message_text(&importer->message, profile->mappings[0]->path, &text,
				       error));
	if (emitter_module_kind(text) == MODULE_PROGRAM) {
		importer->totals.program = span_after_last(text, '/').at;
		buffer_add_text(out, text.at);
		TRY(send_info(importer, INFO_PROGRAM, error));
	}
	if (profile->start_unix_ns > 0)
		buffer_printf(out, "0 %" PRId64, profile->start_unix_ns);
	TRY(send_info(importer, INFO_CLOCK_ANCHOR, error));
	for (size_t i = 0; i < profile->n_comments && out->size < COMMENTS_SIZE_MAX; i++) {
		TRY(pprof_message_text(&importer->message, profile->comments[i], &text, error));
		buffer_printf(out, "%s%.*s", i ? "; " : "", COMMENTS_SIZE_MAX, text.at);
	}
	return send_info(importer, "comments", error);
}

int pprof_read(struct byte_stream *stream, const struct import_options *options,
	       const struct event_sink *sink, struct import_outcome *outcome, struct error *error)
{
	CLEANUP(importer_deinit)
	struct importer importer = {.emitter = {sink, .table.sink = sink},
				    .locations = {&importer.message, .emitter = &importer.emitter},
				    .types.totals = &importer.totals};
	bool has_states;
	TRY(pprof_message_decode(&importer.message, stream, error));
	TRY(pprof_locations_index(&importer.locations, error));
	TRY(find_states(&importer, &has_states, error));
	TRY(pprof_types_define(&importer.types, &importer.message, has_states, error));
	TRY(emitter_start(&importer.emitter, "pprof", 0, error));
	TRY(describe(&importer, error));
	TRY(add_samples(&importer, error));
	if (!importer.totals.all.count)
		return error_set(error, ENODATA, "it is a pprof profile with no samples in it");
	TRY(totals_send(&importer.totals, sink, 0, error));
	outcome->cut = stream->cut;
	importer.emitter.end = (uint64_t)MAX(importer.message.profile->duration_ns, 0);
	return emitter_finish(&importer.emitter,
			      options->lines && !importer.locations.has_addresses, "", error);
}
