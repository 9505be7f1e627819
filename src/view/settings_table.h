/* The settings as a table, for `config` and for the page. */
#pragma once

#include "base/settings.h"
#include "view/table.h"

extern const struct table_column settings_columns[];

struct table *settings_table_new(const struct settings *settings);

/* As JSON: a list for a list; else a string, or null. */
void settings_append_value(GString *text, const struct settings *settings, enum setting_id id);
