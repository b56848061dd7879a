/* --list-events: what the caller can count on this machine. */
#pragma once

#include <stdio.h>

#include "record/event_list/catalog.h"

/* Prints a name and its kind on each line. It fails if there is not one. */
int listing_print(struct event_catalog *catalog, FILE *out, struct error *error);
