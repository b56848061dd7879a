/* Usage: embedder SCRIPT [ARGUMENT...]. A program that has Python inside it, and runs a script. */
#include <stdlib.h>

/* Of Python's stable ABI, so one declaration serves every version. */
int Py_BytesMain(int argc, char **argv);

__attribute__((noinline)) static int run_script(int argc, char **argv)
{
	return Py_BytesMain(argc, argv) == 0;
}

int main(int argc, char **argv)
{
	return run_script(argc, argv) ? EXIT_SUCCESS : EXIT_FAILURE;
}
