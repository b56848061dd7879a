#include "tests/support/toolchain.h"

#include <gelf.h>
#include <sys/wait.h>

#include "base/file.h"
#include "tests/support/unit.h"

enum {
	STATUS_NOT_FOUND = 127
};

static int run_shell(const char *command)
{
	return system(command); /* NOLINT(cert-env33-c): the commands are the tests' own. */
}

int toolchain_setup(void **state UNUSED)
{
	AUTO_FREE char *root = getcwd(NULL, 0);
	char directory[] = "/tmp/flamerec-test-XXXXXX";
	if (!root || !mkdtemp(directory))
		return -1;
	return setenv("ROOT", root, 1) || setenv("TOOLCHAIN_DIR", directory, 1) || chdir(directory);
}

int toolchain_teardown(void **state UNUSED)
{
	const char *root = getenv("ROOT");
	return !root || chdir(root) || run_shell("rm -r \"$TOOLCHAIN_DIR\"");
}

void toolchain_run(const char *format, ...)
{
	char command[2048];
	va_list arguments;
	va_start(arguments, format);
	int size = vsnprintf(command, sizeof(command), format, arguments);
	va_end(arguments);
	assert_in_range(size, 1, sizeof(command) - 1);
	int status = run_shell(command);
	if (WIFEXITED(status) && WEXITSTATUS(status) == STATUS_NOT_FOUND) {
		print_message("# needs a program that this uses: %.60s\n", command);
		skip();
	}
	if (status)
		fail_msg("failed: %s", command);
}

void toolchain_write(const char *path, const char *text)
{
	AUTO_FCLOSE FILE *file = fopen(path, "w");
	assert_true(file && fputs(text, file) >= 0);
}

struct object *toolchain_open(const char *path)
{
	struct object *object = NULL;
	struct error error = {0};
	assert_ok(object_open_fd(file_open_regular(path), &object, &error), &error);
	return object;
}

uint64_t toolchain_symbol(struct object *object, const char *name)
{
	Elf_Scn *table = object_section(object, ".symtab");
	GElf_Shdr header = {0};
	assert_non_null(gelf_getshdr(table, &header));
	GElf_Sym symbol;
	for (int i = 0; gelf_getsym(elf_getdata(table, NULL), i, &symbol); i++)
		if (!strcmp(elf_strptr(object_elf(object), header.sh_link, symbol.st_name), name))
			return symbol.st_value;
	fail_msg("no symbol %s", name);
	return 0;
}
