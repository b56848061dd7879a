#include "profile/command.h"

#include "base/shell.h"

static void add_flag(struct buffer *out, const char *flag, const char *value)
{
	buffer_printf(out, " %s ", flag);
	shell_add_word(out, value);
}

void profile_add_report_command(struct buffer *out, const struct profile *profile,
				const char *flags)
{
	const struct recording *recording = profile->recording;
	buffer_printf(out, "flamerec report %s", flags);
	if (profile->naming->symfs)
		add_flag(out, "--symfs", profile->naming->symfs);
	vector_for_each(folder, &profile->naming->debug_dirs)
		add_flag(out, "--debug-dir", *folder);
	vector_for_each(input, &recording->inputs) {
		if (recording->inputs.count == 1 && !strcmp(input->path, "flamerec.frec"))
			break;
		buffer_add_text(out, input->path[0] == '-' && input->path[1] ? " ./" : " ");
		shell_add_word(out, input->path);
	}
}
