#include "base/settings.h"

#include "base/error.h"
#include "base/settings_document.h"
#include "base/suggest.h"

static char *default_recordings(void)
{
    g_autofree char *data = g_canonicalize_filename(g_get_user_data_dir(), NULL);
    return g_build_filename(data, "proclens", "recordings", NULL);
}

const struct setting setting_table[SETTING_COUNT] = {
    [SETTING_SYMBOL_PATHS] = {"symbols.paths", "folders to search for debug files", SETTING_FOLDERS,
                              true, NULL, SCOPE_ALL | SCOPE_HOST},
    [SETTING_RECORDINGS] = {"recordings.folder", "where the page keeps its recordings",
                            SETTING_FOLDER, true, default_recordings, SCOPE_ALL},
    [SETTING_DOT] = {"programs.dot", "Graphviz's dot, in place of the one in PATH", SETTING_PROGRAM,
                     false, NULL, SCOPE_ALL},
    [SETTING_SSH] = {"programs.ssh", "ssh, in place of the one in PATH", SETTING_PROGRAM, false,
                     NULL, SCOPE_ALL},
    [SETTING_ADB] = {"programs.adb", "Android's adb, in place of the one in PATH", SETTING_PROGRAM,
                     false, NULL, SCOPE_ALL},
    [SETTING_RULES] = {"rules", "the rules that sort its memory by default", SETTING_TEXT, true,
                       NULL, SCOPE_HOST},
    [SETTING_ADDRESS] = {"address", "how it is reached", SETTING_TEXT, false, NULL, SCOPE_HOST},
};

bool setting_applies(const char *host, enum setting_id id)
{
    return setting_table[id].scopes & (host ? SCOPE_HOST : SCOPE_ALL);
}

gboolean setting_find(const char *host, const char *name, enum setting_id *id, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (*id = 0; *id < SETTING_COUNT; ++*id) {
        if (!setting_applies(host, *id))
            continue;
        if (g_ascii_strcasecmp(setting_table[*id].name, name) == 0)
            return TRUE;
        g_ptr_array_add(names, (void *)setting_table[*id].name);
    }
    return fail_unknown(error, host ? "setting of a host" : "setting", name, names);
}

char *settings_path_of(const char *name)
{
    return g_build_filename(g_get_user_config_dir(), "proclens", name, NULL);
}

void settings_free(struct settings *settings)
{
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        g_strfreev(settings->values[id]);
    g_ptr_array_unref(settings->hosts);
    g_free(settings->host);
    g_free(settings);
}

static void fill_defaults(struct settings *settings)
{
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        if (settings->is_set[id])
            continue;
        g_strfreev(settings->values[id]);
        settings->values[id] = g_new0(char *, 2);
        if (setting_table[id].make_default)
            settings->values[id][0] = setting_table[id].make_default();
    }
}

struct settings *settings_read(GError **error)
{
    g_autofree char *path = settings_path_of("config");
    OWNED(document) document = document_read(path, error);
    if (!document)
        return NULL;
    fill_defaults(document->settings);
    for (size_t i = 0; i < document->settings->hosts->len; i++)
        fill_defaults(document->settings->hosts->pdata[i]);
    return g_steal_pointer(&document->settings);
}

const struct settings *settings_find_host(const struct settings *settings, const char *host)
{
    for (size_t i = 0; i < settings->hosts->len; i++) {
        const struct settings *saved = settings->hosts->pdata[i];
        if (strchr(host, ':') ? g_str_equal(*saved->values[SETTING_ADDRESS], host)
                              : g_ascii_strcasecmp(saved->host, host) == 0)
            return saved;
    }
    return NULL;
}

gboolean settings_fail_unsaved(const char *host, GError **error)
{
    return fail(error, ERROR_ABSENT, "'%s' is no saved host; 'proclens devices' lists them", host);
}

/* The names of the saved hosts that were used. */
static GPtrArray *used_hosts;
static GMutex used_hosts_lock;

char *settings_use_host(const char *host)
{
    OWNED(settings) settings = settings_read(NULL);
    const struct settings *saved = settings ? settings_find_host(settings, host) : NULL;
    if (!saved)
        return g_strdup(host);
    g_mutex_lock(&used_hosts_lock);
    used_hosts = used_hosts ?: g_ptr_array_new();
    if (!g_ptr_array_find_with_equal_func(used_hosts, saved->host, g_str_equal, NULL))
        g_ptr_array_add(used_hosts, g_strdup(saved->host));
    g_mutex_unlock(&used_hosts_lock);
    return g_strdup(*saved->values[SETTING_ADDRESS]);
}

char **settings_get(enum setting_id id)
{
    OWNED(settings) settings = settings_read(NULL);
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    g_mutex_lock(&used_hosts_lock);
    for (size_t i = 0; settings && used_hosts && i < used_hosts->len; i++) {
        const struct settings *saved = settings_find_host(settings, used_hosts->pdata[i]);
        if (saved && saved->is_set[id])
            g_strv_builder_addv(values, (const char **)saved->values[id]);
    }
    g_mutex_unlock(&used_hosts_lock);
    if (settings)
        g_strv_builder_addv(values, (const char **)settings->values[id]);
    return g_strv_builder_end(values);
}
