#include "machine/devices.h"

#include "machine/remote/adb.h"
#include "machine/remote/address.h"

void device_clear(void *item)
{
    struct device *device = item;
    g_free(device->host);
    g_free(device->name);
    g_free(device->address);
    g_free(device->state);
    g_free(device->model);
}

static void add_saved(GArray *devices, const struct settings *saved)
{
    const char *address = *saved->values[SETTING_ADDRESS];
    struct device device = {.host = g_strdup(saved->host),
                            .name = g_strdup(saved->host),
                            .address = g_strdup(address),
                            .kind = address_kind(address),
                            .is_saved = true};
    if (g_strcmp0(device.kind, "adb") == 0 && address[strlen("adb://")])
        device.state = g_strdup("absent");
    g_array_append_val(devices, device);
}

/* A phone that is saved has its row already. */
static void add_phone(void *context, const char *serial, const char *state, const char *model)
{
    GArray *devices = context;
    g_autofree char *address = g_strconcat("adb://", serial, NULL);
    bool is_listed = false;
    for (size_t i = 0; i < devices->len || !is_listed; i++) {
        if (i == devices->len)
            g_array_append_val(devices, ((struct device){.host = g_strdup(address),
                                                         .name = g_strdup(serial),
                                                         .address = g_strdup(address),
                                                         .kind = "adb"}));
        struct device *device = &g_array_index(devices, struct device, i);
        if (g_strcmp0(device->address, address) != 0)
            continue;
        is_listed = true;
        g_free(device->state);
        g_free(device->model);
        device->state = g_strdup(state);
        device->model = g_strdup(model);
    }
}

GArray *devices_list(const struct settings *settings, GError **trouble)
{
    GArray *devices = g_array_new(FALSE, FALSE, sizeof(struct device));
    g_array_set_clear_func(devices, device_clear);
    struct device here = {
        .name = g_strdup(g_get_host_name()), .kind = "local", .state = g_strdup("ready")};
    g_array_append_val(devices, here);
    for (size_t i = 0; i < settings->hosts->len; i++)
        add_saved(devices, settings->hosts->pdata[i]);
    adb_devices(add_phone, devices, trouble);
    return devices;
}
