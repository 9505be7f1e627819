/* Mappings from the text of maps, smaps or smaps_rollup. */
#pragma once

#include "base/fields.h"
#include "profile/mappings.h"

/*
 * Gives an array from mappings_new, by rising address. Fields that are not ours are passed over,
 * and a counter that the text lacks is unknown. An error names the line.
 */
GArray *smaps_parse(const char *text, size_t size, GError **error);

/* Whether the text begins with the line that describes a mapping. */
bool smaps_begins(const char *text, size_t size);

/* For text that comes a line at a time. Only `mappings` is set at the start. */
struct smaps_parser {
    GArray *mappings; /* in the order of the text */
    size_t line_number;
    int64_t total;
    unsigned counters_seen; /* of the last mapping: a bit for each */
};

gboolean smaps_parse_line(struct smaps_parser *parser, struct span line, GError **error);

/* Sets the name from what the kernel prints, and makes the counters unknown. */
void smaps_start_mapping(struct mapping *mapping, struct span name);

void smaps_add_counters(struct mapping *total, struct mapping *mapping);
