/* The user's settings, in $XDG_CONFIG_HOME/proclens/config. Adding one takes a row in the table. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/cleanup.h"

enum setting_id {
    SETTING_SYMBOL_PATHS,
    SETTING_RECORDINGS,
    SETTING_DOT,
    SETTING_SSH,
    SETTING_ADB,
    SETTING_COUNT,
};

/* Each value is an absolute path. */
enum setting_kind {
    SETTING_FOLDERS,
    SETTING_FOLDER,
    SETTING_PROGRAM,
};

struct setting {
    const char *name; /* GROUP.KEY */
    const char *meaning;
    enum setting_kind kind;
    bool page_may_set; /* never for what the server would run, or connect to */
    char *(*make_default)(void);
};

extern const struct setting setting_table[SETTING_COUNT];

/* Fails with ERROR_USAGE. */
gboolean setting_find(const char *name, enum setting_id *id, GError **error);

/* The file as it was when it was read. Each list ends with NULL. */
struct settings {
    char **values[SETTING_COUNT]; /* the default, where the file has none */
    bool is_set[SETTING_COUNT];
};

/* An error names the line. */
struct settings *settings_read(GError **error);
void settings_free(struct settings *settings);
DEFINE_OWNED(settings)

/* For code that cannot report a bad file, which the command has done at its start. */
char **settings_get(enum setting_id id);

/* NULL leaves a setting alone, and an empty list unsets it. All changes are made, or none. */
gboolean settings_change(char **const changes[SETTING_COUNT], GError **error);

/* The path of `name` in our folder of configuration. */
char *settings_path_of(const char *name);
