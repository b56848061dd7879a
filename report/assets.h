/*
 * The files of report/assets/, built into the program as C strings. To add one, declare it here
 * and give it a line in assets.c.
 */
#pragma once

extern const char asset_flame_script[];
extern const char asset_flame_style[];
extern const char asset_viewer_page[];
extern const char asset_viewer_style[];
extern const char asset_viewer_script[];
