#include "report/formats/asset.h"

ASSET(asset_flame_script, ASSET_FILE("svg/assets/flame.js"));
ASSET(asset_flame_style, ASSET_FILE("svg/assets/flame.css"));
