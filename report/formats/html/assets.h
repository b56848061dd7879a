/* The page's markup, style and script. */
#pragma once

extern const char asset_viewer_page[];
extern const char asset_viewer_style[];
extern const char asset_viewer_script[];
