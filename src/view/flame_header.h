/* What stands above a flame graph: the total, the notes, the largest sites and a legend. */
#pragma once

#include "view/flame_layout.h"

/* The width of the picture where no script fits it to the window, and that of an average letter. */
#define FLAME_WIDTH 1200
#define FLAME_LETTER_WIDTH 7

/* Appends SVG elements, and returns their height. */
int flame_header_append(GString *out, const struct flame_layout *layout);

/* An untrusted name, shortened to `width` letters and escaped for XML. */
void flame_append_name(GString *out, const char *name, size_t width);
/* Longer names are shortened in the whole file alike, so that a search finds them by that form. */
#define FLAME_LONGEST_NAME 400

/* A weight's part of the whole graph, as "12.3%". */
struct unit_text flame_share(const struct flame_layout *layout, int64_t weight);
