/* The end of a text profile: lines of /proc/PID/maps, or `START-END: PATH` with `$variables`. */
#pragma once

#include <glib.h>

#include "base/fields.h"

struct text_maps;

/* `mappings` is from mappings_new, and gets each that is read. */
struct text_maps *text_maps_new(GArray *mappings);
void text_maps_free(struct text_maps *maps);

/* A line_reader. */
const char *text_maps_read_line(struct text_maps *maps, struct span line);
