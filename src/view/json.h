/* What the writers of JSON share. A key has all the punctuation before its value: `,"pid":`. */
#pragma once

#include "view/view.h"

/* METRIC_UNKNOWN and NULL become null. */
void json_append_value(GString *text, const char *key, int64_t value);
void json_append_string(GString *text, const char *key, const char *value);
void json_append_flag(GString *text, const char *key, bool value);

/* The fields `incomplete`, `estimated` and `notes`, each after a comma. */
void json_append_notes(GString *text, const GArray *notes);
/* The field `series` after a comma, if the view has one. */
void json_append_series(GString *text, const struct view *view, uint32_t node);
/* Opens an object with the profile, metric, unit, total and notes of a view. */
void json_open_view(GString *text, const struct view *view);
