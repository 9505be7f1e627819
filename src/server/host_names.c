#include "server/host_names.h"

#include "base/error.h"
#include "machine/remote/address.h"

#define PHONE "adb://"

static struct device device_make(const char *host, const char *address)
{
    return (struct device){
        .host = g_strdup(host),
        .name = g_strdup(g_str_has_prefix(host, PHONE) && host[strlen(PHONE)] ? host + strlen(PHONE)
                                                                              : host),
        .address = g_strdup(address),
        .kind = address_kind(address),
        .is_saved = !g_str_equal(host, address),
    };
}

static bool is_among(const GArray *devices, const char *address)
{
    for (size_t i = 0; i < devices->len; i++)
        if (g_strcmp0(g_array_index(devices, struct device, i).address, address) == 0)
            return true;
    return false;
}

GArray *host_names_list(const char *given, GError **trouble, GError **error)
{
    OWNED(settings) settings = settings_read(error);
    if (!settings)
        return NULL;
    GArray *devices = devices_list(settings, trouble);
    if (given && address_kind(given) && !is_among(devices, given)) {
        struct device device = device_make(given, given);
        g_array_insert_val(devices, 1, device);
    }
    return devices;
}

const char *host_name_of(const struct device *device)
{
    if (!device->host)
        return THIS_HOST;
    return g_str_equal(device->host, THIS_HOST) ? device->address : device->host;
}

static bool is_plugged_in(const struct settings *settings, const char *host)
{
    g_autoptr(GArray) devices = g_str_has_prefix(host, PHONE) ? devices_list(settings, NULL) : NULL;
    return devices && is_among(devices, host);
}

gboolean host_name_find(const char *host, const char *given, bool is_connected,
                        struct device *device, GError **error)
{
    OWNED(settings) settings = settings_read(error);
    if (!settings)
        return FALSE;
    const struct settings *saved = settings_find_host(settings, host);
    if (saved)
        *device = device_make(saved->host, *saved->values[SETTING_ADDRESS]);
    else if ((g_strcmp0(host, given) == 0 && address_kind(given)) ||
             (is_connected && g_str_has_prefix(host, PHONE)) || is_plugged_in(settings, host))
        *device = device_make(host, host);
    else
        return fail(error, ERROR_ABSENT,
                    "there is no machine '%s': it is not saved, and adb does not list it", host);
    return TRUE;
}
