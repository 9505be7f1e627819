#include "base/error.h"
#include "server/route.h"
#include "view/settings_table.h"

static gboolean get_settings(const struct request *request, struct reply *reply, GError **error)
{
    OWNED(settings)
    settings = request_refuse_parameters(request, error) ? settings_read(error) : NULL;
    if (!settings)
        return FALSE;
    OWNED(table) table = settings_table_new(settings);
    table_write(table, TABLE_JSON, &reply->output);
    return TRUE;
}

/* A string, a list of them, or null. */
static gboolean read_change(const char *name, const json_t *value, char **changes[], GError **error)
{
    enum setting_id id;
    if (!setting_find(NULL, name, &id, error))
        return FALSE;
    if (!setting_table[id].page_may_set)
        return fail(error, ERROR_DENIED, "only 'proclens config set' can change %s", name);
    size_t count = json_is_array(value) ? json_array_size(value) : !json_is_null(value);
    g_strfreev(changes[id]);
    changes[id] = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        changes[id][i] =
            g_strdup(json_string_value(json_is_array(value) ? json_array_get(value, i) : value));
        if (!changes[id][i])
            return fail(error, ERROR_USAGE, "%s takes a path, a list of paths, or null", name);
    }
    return TRUE;
}

static gboolean put_settings(const struct request *request, struct reply *reply, GError **error)
{
    char **changes[SETTING_COUNT] = {0};
    bool is_good = request_refuse_parameters(request, error);
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)request->json, name, value)
    {
        is_good = is_good && read_change(name, value, changes, error);
    }
    is_good =
        is_good && settings_change(NULL, changes, error) && get_settings(request, reply, error);
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        g_strfreev(changes[id]);
    return is_good;
}

const struct route settings_routes[] = {
    {"GET", "/api/settings", get_settings, BODY_NONE, 0},
    {"PUT", "/api/settings", put_settings, BODY_JSON, 0},
    {0},
};
