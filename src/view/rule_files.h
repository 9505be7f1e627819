/* The user's rules: NAME.rules in $XDG_CONFIG_HOME/proclens/rules. Any name may be asked for. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Their names, sorted. */
GPtrArray *rule_files_list(void);

bool rule_file_exists(const char *name);

/* Both fail with ERROR_ABSENT if there is none of that name. */
GString *rule_file_read(const char *name, GError **error);
gboolean rule_file_delete(const char *name, GError **error);

/* A name that cannot be used and a mistake in the text are an ERROR_USAGE, and change nothing. */
gboolean rule_file_write(const char *name, const char *text, GError **error);
