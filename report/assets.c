#include "report/assets.h"

/* The assembler copies the file in, so cross-compiling needs no program built for the host. */
#define ASSET(symbol, file)                            \
	__asm__(".pushsection .rodata\n"               \
		".global " #symbol "\n" #symbol ":\n"  \
		".incbin \"report/assets/" file "\"\n" \
		".byte 0\n"                            \
		".popsection")

ASSET(asset_flame_script, "flame.js");
ASSET(asset_flame_style, "flame.css");
