/* The release that every program reports with --version and that recordings name. */
#pragma once

#define FLAMEREC_VERSION "0.1.0"
