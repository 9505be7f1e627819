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
    SETTING_RULES,
    SETTING_ADDRESS,
    SETTING_COUNT,
};

/* But for the last, each value is an absolute path. */
enum setting_kind {
    SETTING_FOLDERS,
    SETTING_FOLDER,
    SETTING_PROGRAM,
    SETTING_TEXT,
};

/* Bits. */
enum setting_scope {
    SCOPE_ALL = 1,
    SCOPE_HOST = 2,
};

struct setting {
    const char *name; /* GROUP.KEY, unless only hosts have it */
    const char *meaning;
    enum setting_kind kind;
    bool page_may_set; /* never for what the server would run, or connect to */
    char *(*make_default)(void);
    unsigned scopes;
};

extern const struct setting setting_table[SETTING_COUNT];

/* `host` is NULL for the settings that hold for all. Fails with ERROR_USAGE. */
gboolean setting_find(const char *host, const char *name, enum setting_id *id, GError **error);
bool setting_applies(const char *host, enum setting_id id);

/* The file as it was when it was read. Each list ends with NULL. */
struct settings {
    char **values[SETTING_COUNT]; /* the default, where the file has none */
    bool is_set[SETTING_COUNT];
    GPtrArray *hosts; /* the saved ones, each a struct settings of its own that has an address */
    char *host;       /* in those, the name */
};

/* An error names the line. */
struct settings *settings_read(GError **error);
void settings_free(struct settings *settings);
DEFINE_OWNED(settings)

/* The saved host with that name, else the first with that address; or NULL. */
const struct settings *settings_find_host(const struct settings *settings, const char *host);
/* Fails with ERROR_ABSENT, and says how to save it. */
gboolean settings_fail_unsaved(const char *host, GError **error);

/*
 * The address for what --host was given. From now on, that host's symbol paths come before the
 * common ones. In a server they then serve other hosts too, which is safe: a debug file has to
 * match.
 */
char *settings_use_host(const char *host);

/* For code that cannot report a bad file, which the command has done at its start. */
char **settings_get(enum setting_id id);

/*
 * NULL leaves a setting alone, and an empty list unsets it. All changes are made, or none. Setting
 * a host's address saves that host, and unsetting it forgets the host with all its settings.
 */
gboolean settings_change(const char *host, char **const changes[SETTING_COUNT], GError **error);

/* The path of `name` in our folder of configuration. */
char *settings_path_of(const char *name);
