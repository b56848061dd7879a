/*
 * The table of labels that all the page's trees share. It holds each distinct name, kind, module
 * and identity once. A zeroed struct is empty.
 */
#pragma once

#include <jansson.h>

#include "profile/profile.h"
#include "report/formats/html/parts.h"

struct viewer_label {
	uint32_t name; /* these three are in `names` */
	uint32_t module;
	uint32_t qualified_name; /* 0 unless other functions have its name */
	uint32_t kind;
	uint32_t is_code;  /* a pattern of --focus or --hide can match it */
	uint32_t function; /* in `functions`; 0 if a call from it to itself is no recursion */
};

struct viewer_labels {
	struct string_pool names;     /* of functions and modules alike */
	struct string_pool functions; /* a key for each, whatever its line */
	VECTOR(struct viewer_label) all;
	struct hash_index index;
	struct part_column columns[3]; /* name, kind, module */
	struct part_column roles[2];   /* is_code, function */
	struct buffer text;
};

/* Gives 0 or -ENOMEM. `module` is the short name of the label's module, or "". */
int viewer_labels_add(struct viewer_labels *labels, const struct profile_label *label,
		      const char *module, uint32_t *id);

/* Adds the names and kinds to `about`, and the parts "labels" and "roles" to `html`. */
int viewer_labels_finish(const struct viewer_labels *labels, json_t *about, struct buffer *html);

void viewer_labels_deinit(struct viewer_labels *labels);

/* Describes a label that the page adds by itself. Gives NULL when memory runs out. */
json_t *viewer_marker(struct profile_label marker);

/* A new JSON string of the form "#rrggbb", or NULL when memory runs out. */
json_t *viewer_colour(uint32_t fill);
