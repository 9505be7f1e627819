/* A saved copy of /proc/PID/smaps, smaps_rollup or maps. */
#pragma once

#include <stdbool.h>

#include "profile/recording.h"

/* `head` is the start of a file. */
bool import_smaps_recognise(const char *head, size_t size);

/*
 * Gives the `maps` profile and a mapping table, whose page size is 0 if the text does not state it.
 * The recording's start time is 0, since the text has none. An error names the line.
 */
struct recording *import_smaps(const char *bytes, size_t size, GError **error);
