#include "base/error.h"
#include "server/live.h"
#include "view/settings_table.h"

/* `device` stays empty for this machine, whose settings hold for all. */
static gboolean find_owner(const struct request *request, struct device *device, GError **error)
{
    const char *host = parameters_get(request->parameters, "host") ?: THIS_HOST;
    return live_check_parameters(request, "", error) &&
           (g_str_equal(host, THIS_HOST) ||
            host_name_find(host, hosts_given(request->site->hosts), false, device, error));
}

static gboolean write_settings(const struct device *device, struct reply *reply, GError **error)
{
    OWNED(settings) settings = settings_read(error);
    if (!settings)
        return FALSE;
    char *none[] = {NULL}, *address[] = {device->address, NULL};
    struct settings unsaved = {.host = device->host, .is_set[SETTING_ADDRESS] = true};
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        unsaved.values[id] = id == SETTING_ADDRESS ? address : none;
    OWNED(table)
    table = settings_table_new(device->host ? settings_find_host(settings, device->host) ?: &unsaved
                                            : settings);
    table_write(table, TABLE_JSON, &reply->output);
    return TRUE;
}

static gboolean get_settings(const struct request *request, struct reply *reply, GError **error)
{
    DEVICE device = {0};
    return find_owner(request, &device, error) && write_settings(&device, reply, error);
}

/* A phone that adb lists can be reached anyway, so saving it gives a request nothing new. */
static gboolean save_phone(const struct device *device, char **changes[], GError **error)
{
    if (!g_str_equal(device->kind, "adb"))
        return fail(error, ERROR_DENIED,
                    "%s is not saved, and only 'proclens devices save' can do that", device->host);
    g_autofree char *name =
        g_strcanon(g_strndup(device->name, 64), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._", '-');
    OWNED(settings) settings = settings_read(error);
    if (!settings)
        return FALSE;
    if (settings_find_host(settings, name))
        return fail(error, ERROR_DENIED,
                    "another host has the name %s; save this one with 'proclens devices save'",
                    name);
    changes[SETTING_ADDRESS] = g_strdupv((char *[]){device->address, NULL});
    return settings_change(name, changes, error);
}

/* A string, a list of them, or null. */
static gboolean read_change(const char *host, const char *name, const json_t *value,
                            char **changes[], GError **error)
{
    enum setting_id id;
    if (!setting_find(host, name, &id, error))
        return FALSE;
    if (!setting_table[id].page_may_set)
        return fail(error, ERROR_DENIED, "only 'proclens %s' can change %s",
                    id == SETTING_ADDRESS ? "devices save" : "config set", name);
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
    DEVICE device = {0};
    bool is_good = find_owner(request, &device, error);
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)request->json, name, value)
    {
        is_good = is_good && read_change(device.host, name, value, changes, error);
    }
    is_good = is_good &&
              (device.host && !device.is_saved ? save_phone(&device, changes, error)
                                               : settings_change(device.host, changes, error)) &&
              write_settings(&device, reply, error);
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        g_strfreev(changes[id]);
    return is_good;
}

const struct route settings_routes[] = {
    {"GET", "/api/settings", get_settings, BODY_NONE, 0},
    {"PUT", "/api/settings", put_settings, BODY_JSON, 0},
    {0},
};
