#include "report/assets.h"

/* The assembler copies the files in, so cross-compiling needs no program built for the host. */
#define FILE_BYTES(name) ".incbin \"report/assets/" name "\"\n"
#define ASSET(symbol, contents)                                                      \
	__asm__(".pushsection .rodata\n.global " #symbol "\n" #symbol ":\n" contents \
		".byte 0\n.popsection")

ASSET(asset_flame_script, FILE_BYTES("flame.js"));
ASSET(asset_flame_style, FILE_BYTES("flame.css"));
ASSET(asset_viewer_page, FILE_BYTES("viewer/page.html"));
ASSET(asset_viewer_style, FILE_BYTES("viewer/page.css"));

/* Each module comes after those that it imports. */
/* clang-format off */
ASSET(asset_viewer_script,
      FILE_BYTES("viewer/dom.js")
      FILE_BYTES("viewer/units.js")
      FILE_BYTES("viewer/data.js")
      FILE_BYTES("viewer/weigh.js")
      FILE_BYTES("viewer/boxes.js")
      FILE_BYTES("viewer/paint.js")
      FILE_BYTES("viewer/flame.js")
      FILE_BYTES("viewer/functions.js")
      FILE_BYTES("viewer/table.js")
      FILE_BYTES("viewer/timeline.js")
      FILE_BYTES("viewer/address.js")
      FILE_BYTES("viewer/main.js"));
/* clang-format on */
