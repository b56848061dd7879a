/*
 * Builds files into the program as C strings. The assembler copies them in, so cross-compiling
 * needs no program built for the host. A format keeps its files in its own assets/ folder, and
 * lists them in its assets.c, which is the name that formats.mk looks for.
 */
#pragma once

#define ASSET_FILE(path) ".incbin \"report/formats/" path "\"\n"

/* Defines `const char symbol[]` as one ASSET_FILE(), or as several joined end to end. */
#define ASSET(symbol, files)                                                      \
	__asm__(".pushsection .rodata\n.global " #symbol "\n" #symbol ":\n" files \
		".byte 0\n.popsection")
