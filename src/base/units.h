/* Amounts as people type and read them. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum unit {
    UNIT_BYTES,
    UNIT_NANOSECONDS,
    UNIT_COUNT,
};

/* "bytes", "nanoseconds" or "count". */
const char *unit_name(enum unit unit);

/*
 * Reads `512k`, `1.5 GiB`, `100MB`, `250ms`, `1m30s` or `10,000`, in any letter case, and rounds to
 * the nearest whole unit. As in GNU coreutils, `k` and `KiB` are 1024 bytes and `kB` is 1000; in a
 * count, `k` is 1000. A time without a unit is in seconds. Anything else, a negative amount and one
 * that is too large fail with ERROR_USAGE.
 */
gboolean unit_parse(enum unit unit, const char *text, int64_t *value, GError **error);

struct unit_text {
    char text[32];
};

/* "1.50 GiB", "250 ms" or "10,000". The text of a returned value lasts to the end of the statement.
 */
struct unit_text unit_format(enum unit unit, int64_t value);
