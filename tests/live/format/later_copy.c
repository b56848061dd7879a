/* Usage: later_copy nothing|records|marker IN >OUT. See tests/support/later_version.h. */
#include <string.h>

#include "base/file.h"
#include "tests/support/later_version.h"

int main(int argc, char **argv)
{
	static const char *const names[] = {
		[LATER_NOTHING] = "nothing",
		[LATER_RECORDS] = "records",
		[LATER_MARKER] = "marker",
	};
	for (size_t facts = 0; argc == 3 && facts < ARRAY_LENGTH(names); facts++) {
		if (strcmp(argv[1], names[facts]) != 0)
			continue;
		struct buffer recording = {0};
		struct error error = {0};
		int result = file_read(argv[2], 1 << 20, &recording);
		if (result >= 0)
			result = later_copy(&recording, facts, stdout, &error);
		if (result < 0)
			fprintf(stderr, "%s: %s\n", argv[2], error_message(&error, result));
		buffer_deinit(&recording);
		return result < 0;
	}
	fputs("Usage: later_copy nothing|records|marker IN >OUT\n", stderr);
	return 2;
}
