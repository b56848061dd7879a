/* A frame's line as the tools of bcc print it. */
#pragma once

#include "lib/import/text/summed.h"

/* Reads "#3 0x7f12 name+0x4 [module]", in which only the name is always there. */
struct summed_frame bcc_frame_parse(struct span text);

/* Moves a " [module]" that ends the frame's name to its module. */
void bcc_frame_take_module(struct summed_frame *frame);

/* Under Python 3, some versions print each name as b'name'. */
struct span bcc_without_quotes(struct span name);
