/* Help with a mistyped name. */
#pragma once

#include <glib.h>

/* The name that `typed` was most likely meant to be, or NULL. `names` holds strings. */
const char *suggest_name(const char *typed, const GPtrArray *names);

/* Fails with ERROR_USAGE: "unknown `what` 'typed'", then the likely name or else all of them. */
gboolean fail_unknown(GError **error, const char *what, const char *typed, const GPtrArray *names);

/* The same, unless `typed` is one of `known`, which has names with spaces between them. */
gboolean check_known(GError **error, const char *what, const char *typed, const char *known);
