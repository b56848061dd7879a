/* The script and the style that every SVG flame graph carries. */
#pragma once

extern const char asset_flame_script[];
extern const char asset_flame_style[];
