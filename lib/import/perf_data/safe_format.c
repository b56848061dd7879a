#include "lib/import/perf_data/safe_format.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	STATES_MAX = 64
};

static unsigned long number_after(const char *text, const char *label)
{
	const char *at = strstr(text, label);
	return at ? strtoul(at + strlen(label), NULL, 10) & UINT16_MAX : 0;
}

/* "	field:long prev_state;	offset:32;	size:8;	signed:1;" */
static bool restate_field(const char *format, const char *name, struct buffer *restated)
{
	char ending[32];
	(void)snprintf(ending, sizeof(ending), " %s;", name);
	const char *field = strstr(format, ending);
	if (field)
		buffer_printf(restated, "\tfield:int %s;\toffset:%lu;\tsize:%lu;\tsigned:0;\n",
			      name, number_after(field, "offset:"), number_after(field, "size:"));
	return field;
}

/* Copies each task state of the print format, which looks like `{ 0x0002, "D" }`. */
static void restate_states(const char *format, struct buffer *restated)
{
	buffer_add_text(restated, "\"%s\", __print_flags(REC->prev_state, \"|\", { 0, \"R\" }");
	for (int count = 0; count < STATES_MAX && (format = strchr(format, '{')); count++) {
		char *rest;
		unsigned long bits = strtoul(++format, &rest, 0) & INT32_MAX;
		rest += strspn(rest, ", ");
		if (bits && rest[0] == '"' && isalpha((unsigned char)rest[1]))
			buffer_printf(restated, ", { %lu, \"%c\" }", bits, rest[1]);
	}
	buffer_add_text(restated, ")\n");
}

int safe_format_restate(const char *format, struct buffer *restated)
{
	buffer_add_text(restated, "name: sched\nID: 1\nformat:\n");
	restate_field(format, "common_flags", restated);
	restate_field(format, "common_pid", restated);
	buffer_add_text(restated, "\n");
	restate_field(format, "pid", restated);
	restate_field(format, "next_pid", restated);
	bool has_state = restate_field(format, "prev_state", restated);
	buffer_add_text(restated, "\nprint fmt: ");
	if (has_state)
		restate_states(format, restated);
	else
		buffer_add_text(restated, "\"\"\n");
	buffer_text(restated);
	return buffer_status(restated);
}
