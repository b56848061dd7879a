#include "lib/import/perf_data/header.h"

#include "base/buffer.h"
#include "base/text_line.h"
#include "event/event.h"
#include "event/name.h"

#define MISC_BUILD_ID_SIZE (1U << 15)
#define TRACING_MAGIC "\027\010\104tracing"

enum {
	WORDS_MAX = 4096
};

void header_deinit(struct perf_header *header)
{
	vector_deinit(&header->events);
	perf_decoder_deinit(&header->decoder);
	vector_deinit(&header->tracepoints);
	vector_deinit(&header->build_ids);
	id_map_deinit(&header->build_id_of_path);
	vector_deinit(&header->words);
	string_pool_deinit(&header->texts);
}

int header_add_event(struct perf_header *header, struct cursor attr, struct cursor ids,
		     struct error *error)
{
	if (attr.left < PERF_ATTR_SIZE_VER0)
		return error_set(error, EBADMSG, "the description of one of its events is damaged");
	if (header->events.count == EVENT_SOURCES_MAX)
		return error_set(error, E2BIG, "it has more than %d events", EVENT_SOURCES_MAX);
	struct header_event event = {0};
	memcpy(&event.attr, attr.at, MIN(attr.left, sizeof(event.attr)));
	uint32_t number;
	TRY(vector_append(&header->events, event));
	TRY(perf_decoder_add_event(&header->decoder, &event.attr, &number));
	while (ids.left >= sizeof(uint64_t))
		TRY(perf_decoder_add_id(&header->decoder, number, cursor_u64(&ids)));
	return 0;
}

/* Copies the text up to its first NUL, if it has one. Returns NULL when memory runs out. */
static const char *keep_text(struct perf_header *header, struct cursor text)
{
	const char *start = (const char *)text.at;
	uint32_t id = 0;
	if (text.left && string_pool_add(&header->texts, start, strnlen(start, text.left), &id) < 0)
		return NULL;
	return string_pool_text(&header->texts, id);
}

/* perf stores a string as a length and then that many bytes, padded with NULs. */
static int take_text(struct perf_header *header, struct cursor *section, const char **text)
{
	struct cursor padded = cursor_slice(section, cursor_u32(section));
	if (section->failed)
		return 0;
	*text = keep_text(header, padded);
	return *text ? 0 : -ENOMEM;
}

static int take_words(struct perf_header *header, struct cursor *section)
{
	uint32_t count = cursor_u32(section);
	header->words.count = 0;
	for (uint32_t i = 0; i < MIN(count, WORDS_MAX) && !section->failed; i++) {
		const char *word = NULL;
		TRY(take_text(header, section, &word));
		if (word)
			TRY(vector_append(&header->words, word));
	}
	return 0;
}

static int take_event_names(struct perf_header *header, struct cursor *section)
{
	uint32_t count = cursor_u32(section);
	uint32_t attr_size = cursor_u32(section);
	for (size_t i = 0; i < MIN(count, header->events.count) && !section->failed; i++) {
		cursor_bytes(section, attr_size);
		uint32_t ids = cursor_u32(section);
		TRY(take_text(header, section, &header->events.items[i].name));
		cursor_array(section, ids, sizeof(uint64_t));
	}
	return 0;
}

int header_take_build_id(struct perf_header *header, uint16_t misc, struct cursor body)
{
	cursor_u32(&body); /* the machine */
	const uint8_t *bytes = cursor_bytes(&body, HEADER_BUILD_ID_MAX);
	uint8_t size = (uint8_t)cursor_u32(&body);
	header->unread += body.failed;
	unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (body.failed || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return 0;
	struct header_build_id build_id = {.size = HEADER_BUILD_ID_MAX};
	memcpy(build_id.bytes, bytes, sizeof(build_id.bytes));
	if (misc & MISC_BUILD_ID_SIZE)
		build_id.size = MIN(size, HEADER_BUILD_ID_MAX);
	const char *path = keep_text(header, body);
	if (!path)
		return -ENOMEM;
	/* perf lists the kernel under the path of its vmlinux, if it found one. */
	if (mode == PERF_RECORD_MISC_KERNEL && strstr(basename(path), "vmlinux"))
		path = HEADER_KERNEL_PATH;
	uint32_t key;
	TRY(string_pool_add(&header->texts, path, strlen(path), &key));
	TRY(vector_append(&header->build_ids, build_id));
	return id_map_set(&header->build_id_of_path, key, (uint32_t)header->build_ids.count - 1);
}

static int take_build_ids(struct perf_header *header, struct cursor *section)
{
	while (section->left) {
		cursor_u32(section);
		uint16_t misc = cursor_u16(section);
		uint64_t size = cursor_u16(section);
		struct cursor body = cursor_slice(section, size - sizeof(struct perf_event_header));
		if (!section->failed)
			TRY(header_take_build_id(header, misc, body));
	}
	return 0;
}

const struct header_build_id *header_build_id(const struct perf_header *header, const char *path)
{
	uint32_t key;
	if (!string_pool_find(&header->texts, path, strlen(path), &key))
		return NULL;
	const uint32_t *index = id_map_find(&header->build_id_of_path, key);
	return index ? &header->build_ids.items[*index] : NULL;
}

/* A tracepoint's `format` file opens with "name: NAME" and "ID: NUMBER". */
static int take_format(struct perf_header *header, const char *system, struct cursor format)
{
	struct cursor rest = format;
	struct cursor name;
	struct cursor id;
	if (!text_line_next(&rest, &name) || !text_line_starts_with(name, "name: ") ||
	    !text_line_next(&rest, &id) || !text_line_starts_with(id, "ID: ")) {
		header->unread++;
		return 0;
	}
	cursor_bytes(&name, strlen("name: "));
	cursor_bytes(&id, strlen("ID: "));
	CLEANUP(buffer_deinit) struct buffer full_name = {0};
	buffer_printf(&full_name, "%.100s:%.*s", system, (int)MIN(name.left, 200), name.at);
	TRY(buffer_status(&full_name));
	struct header_tracepoint tracepoint = {
		.name = string_pool_copy(&header->texts, buffer_text(&full_name)),
		.format = keep_text(header, format),
	};
	while (id.left)
		tracepoint.id = 10 * tracepoint.id + cursor_u8(&id) - '0';
	if (!tracepoint.name || !tracepoint.format)
		return -ENOMEM;
	return vector_append(&header->tracepoints, tracepoint);
}

static int take_system(struct perf_header *header, const char *system, struct cursor *section)
{
	for (uint32_t left = cursor_u32(section); left && !section->failed; left--)
		TRY(take_format(header, system, cursor_slice(section, cursor_u64(section))));
	return 0;
}

/* The tracing data is a copy of the `format` file in tracefs of each recorded tracepoint. */
int header_take_tracing_data(struct perf_header *header, struct cursor section)
{
	if (!text_line_starts_with(section, TRACING_MAGIC))
		cursor_fail(&section);
	cursor_string(&section); /* the magic, then a version */
	cursor_u16(&section);	 /* the byte order, and the size of a long */
	cursor_u32(&section);	 /* the size of a page */
	/* header_page and header_event describe ftrace's own ring. */
	for (int i = 0; i < 2; i++) {
		cursor_string(&section);
		cursor_bytes(&section, cursor_u64(&section));
	}
	TRY(take_system(header, "ftrace", &section));
	for (uint32_t left = cursor_u32(&section); left && !section.failed; left--)
		TRY(take_system(header, cursor_string(&section), &section));
	header->unread += section.failed;
	return 0;
}

const struct header_tracepoint *header_tracepoint(const struct perf_header *header,
						  const struct perf_event_attr *attr)
{
	if (attr->type != PERF_TYPE_TRACEPOINT)
		return NULL;
	vector_for_each(tracepoint, &header->tracepoints)
		if (tracepoint->id == attr->config)
			return tracepoint;
	return NULL;
}

bool header_event_is_off_cpu(const struct header_event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       event->attr.config == PERF_COUNT_SW_BPF_OUTPUT && event->name &&
	       !strncmp(event->name, EVENT_NAME_OFF_CPU, strlen(EVENT_NAME_OFF_CPU));
}

static int take_section(struct perf_header *header, uint64_t feature, struct cursor *section)
{
	switch (feature) {
	case FEATURE_TRACING_DATA:
		return header_take_tracing_data(header, *section);
	case FEATURE_BUILD_IDS:
		return take_build_ids(header, section);
	case FEATURE_HOST:
		return take_text(header, section, &header->host);
	case FEATURE_RELEASE:
		return take_text(header, section, &header->release);
	case FEATURE_ARCH:
		return take_text(header, section, &header->arch);
	case FEATURE_CPU_MODEL:
		/* On Arm, some versions of perf leave this section empty. */
		return section->left ? take_text(header, section, &header->cpu_model) : 0;
	case FEATURE_COMMAND_LINE:
		return take_words(header, section);
	case FEATURE_EVENT_NAMES:
		return take_event_names(header, section);
	case FEATURE_CPU_COUNTS:
		header->cpus = cursor_u32(section);
		if (cursor_u32(section) != header->cpus)
			header->cpus = 0;
		return 0;
	case FEATURE_CLOCK:
		cursor_u64(section); /* a version, and which clock */
		header->anchor_wall = cursor_u64(section);
		header->anchor_clock = cursor_u64(section);
		return 0;
	default:
		return 0;
	}
}

int header_take_feature(struct perf_header *header, uint64_t feature, struct cursor section)
{
	TRY(take_section(header, feature, &section));
	header->unread += section.failed;
	return 0;
}

bool header_wants_feature(uint64_t feature)
{
	return feature <= FEATURE_EVENT_NAMES || feature == FEATURE_CLOCK;
}

int header_check_feature(uint64_t feature, struct error *error)
{
	switch (feature) {
	case FEATURE_AUX_TRACE:
		return error_set(
			error, ENOTSUP,
			"it holds an AUX trace (Intel PT, Arm SPE or CoreSight), which flamerec does not decode; turn that into samples with: perf inject --itrace=i100usg --strip -i FILE -o samples.data");
	case FEATURE_STAT:
		return error_set(
			error, ENOTSUP,
			"it is from `perf stat record`, and has no samples; read it with: perf stat report -i FILE");
	default:
		return 0;
	}
}
