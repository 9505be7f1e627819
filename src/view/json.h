/* What the writers of JSON share. A key has all the punctuation before its value: `,"pid":`. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* METRIC_UNKNOWN and NULL become null. */
void json_append_value(GString *text, const char *key, int64_t value);
void json_append_string(GString *text, const char *key, const char *value);
