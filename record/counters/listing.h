/* --list-events: what the caller can count on this machine. */
#pragma once

#include <stdio.h>

#include "record/event_list/catalog.h"

/* Prints a line for each event that works, with its name and kind. It fails if none does. */
int listing_print(struct event_catalog *catalog, FILE *out, struct error *error);
