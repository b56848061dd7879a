/* Where the fields that we read lie in the structures of one version of CPython. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	LAYOUT_MINOR_MIN = 10,
	LAYOUT_MINOR_MAX = 14,
	LAYOUT_OFFSETS_MINOR = 13,  /* the first version that describes itself */
	LAYOUT_OFFSETS_SIZE = 1024, /* enough of that description */
	LAYOUT_OBJECT_MAX = 320,    /* all fields of a frame or an object end within this */
	/* These are the same in every version. */
	LAYOUT_LOCAL_COUNT = 12, /* in a free-threaded object: its two reference counts */
	LAYOUT_SHARED_COUNT = 16,
	LAYOUT_TYPE_NAME = 8, /* in a type: from its `object_size` */
	LAYOUT_TYPE_FLAGS = 152,
	LAYOUT_REFERENCE_TAGS =
		3,		/* in a frame's pointer to its code: bits that are no part of it */
	LAYOUT_OWNER_ENTRY = 3, /* from this value up, the frame only marks an entry from C */
};

/* How the frames of one activation are told from those of the next. */
enum frame_style {
	STYLE_ONE_EACH, /* 3.10: each frame has an activation to itself */
	STYLE_FLAGGED,	/* 3.11: the outermost has a flag, and a list on the C stack goes along */
	STYLE_ENTRY_FRAMES, /* later: a dummy frame on the C stack lies outside the outermost */
};

struct python_layout {
	enum frame_style style;
	bool has_cframe; /* `thread_frame` leads to a _PyCFrame, and that to the frame */
	bool is_free_threaded;

	uint32_t runtime_interpreters;
	uint32_t interpreter_next;
	uint32_t thread_interpreter;
	uint32_t thread_frame;
	uint32_t
		thread_cframe; /* only with STYLE_ONE_EACH, where it is not the way to the frames */
	uint32_t cframe_frame;
	uint32_t cframe_previous;

	uint32_t frame_previous;
	uint32_t frame_code;
	uint32_t frame_instruction; /* a pointer; with STYLE_ONE_EACH, an index */
	uint32_t frame_entry;	    /* the flag, or with STYLE_ENTRY_FRAMES the owner */

	uint32_t object_type;
	uint32_t object_size;

	uint32_t code_name;
	uint32_t code_file;
	uint32_t code_first_line;
	uint32_t code_lines;
	uint32_t code_bytecode; /* the bytecode itself; with STYLE_ONE_EACH, a bytes object */
	uint32_t code_copies;	/* each thread's own copy of the bytecode; 0 if there are none */

	uint32_t bytes_data;
	uint32_t string_length;
	uint32_t string_state;
	uint32_t string_kind_bit; /* in the state; then come 3 bits, `compact` and `ascii` */
	uint32_t string_ascii_data;
	uint32_t string_wide_data;
};

/* For a version before LAYOUT_OFFSETS_MINOR. Returns false if it is not known. */
bool layout_of_version(unsigned minor, struct python_layout *layout);

/*
 * Reads the debug offsets at the start of _PyRuntime. `version` gets PY_VERSION_HEX, or 0 if there
 * are none. Returns false unless they are of a known version, and make sense.
 */
bool layout_from_debug_offsets(const void *bytes, size_t size, uint32_t *version,
			       struct python_layout *layout);
