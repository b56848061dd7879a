#include "report/formats/asset.h"

ASSET(asset_viewer_page, ASSET_FILE("html/assets/page.html"));
ASSET(asset_viewer_style, ASSET_FILE("html/assets/page.css") ASSET_FILE("html/assets/chart.css")
				  ASSET_FILE("html/assets/source.css"));

/* Each module comes after those that it imports. */
/* clang-format off */
ASSET(asset_viewer_script,
      ASSET_FILE("html/assets/dom.js")
      ASSET_FILE("html/assets/units.js")
      ASSET_FILE("html/assets/address.js")
      ASSET_FILE("html/assets/state.js")
      ASSET_FILE("html/assets/range.js")
      ASSET_FILE("html/assets/data.js")
      ASSET_FILE("html/assets/weigh.js")
      ASSET_FILE("html/assets/boxes.js")
      ASSET_FILE("html/assets/paint.js")
      ASSET_FILE("html/assets/search.js")
      ASSET_FILE("html/assets/command.js")
      ASSET_FILE("html/assets/reshape.js")
      ASSET_FILE("html/assets/menu.js")
      ASSET_FILE("html/assets/layout.js")
      ASSET_FILE("html/assets/flame.js")
      ASSET_FILE("html/assets/listing.js")
      ASSET_FILE("html/assets/functions.js")
      ASSET_FILE("html/assets/table.js")
      ASSET_FILE("html/assets/axis.js")
      ASSET_FILE("html/assets/marks.js")
      ASSET_FILE("html/assets/lane_tree.js")
      ASSET_FILE("html/assets/lanes.js")
      ASSET_FILE("html/assets/timeline.js")
      ASSET_FILE("html/assets/tracks.js")
      ASSET_FILE("html/assets/chart_boxes.js")
      ASSET_FILE("html/assets/chart_paint.js")
      ASSET_FILE("html/assets/chart_window.js")
      ASSET_FILE("html/assets/chart.js")
      ASSET_FILE("html/assets/source.js")
      ASSET_FILE("html/assets/scene.js")
      ASSET_FILE("html/assets/header.js")
      ASSET_FILE("html/assets/panes.js")
      ASSET_FILE("html/assets/main.js"));
/* clang-format on */
