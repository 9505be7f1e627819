#include "view/device_table.h"

#include "base/text.h"
#include "machine/devices.h"

const struct table_column device_columns[] = {
    {"host", NULL, .type = CELL_TEXT},
    {NULL, "--host", .type = CELL_TEXT},
    {"name", NULL, .type = CELL_TEXT},
    {"kind", NULL, .type = CELL_TEXT},
    {"state", NULL, .type = CELL_TEXT},
    {NULL, "state", .type = CELL_TEXT},
    {"model", NULL, .type = CELL_TEXT},
    {"address", NULL, .type = CELL_TEXT},
    {"is_saved", NULL, .type = CELL_BOOLEAN},
    {NULL, "machine", CELL_TEXT, 0, 20, text_elide_end},
    {0},
};

static char *describe(const struct device *device)
{
    if (!device->host)
        return g_strconcat(device->name, " (this one)", NULL);
    if (device->is_saved && device->model)
        return g_strdup_printf("%s (%s)", device->address, device->model);
    return g_strdup(device->is_saved ? device->address : device->model ?: "");
}

struct table *device_table_new(const GArray *devices)
{
    struct table *table = table_new(device_columns);
    for (size_t i = 0; i < devices->len; i++) {
        const struct device *device = &g_array_index(devices, struct device, i);
        g_autofree char *description = describe(device);
        const struct cell row[G_N_ELEMENTS(device_columns) - 1] = {
            {.text = device->host},       {.text = device->host ?: "-"},
            {.text = device->name},       {.text = device->kind},
            {.text = device->state},      {.text = device->state ?: "saved"},
            {.text = device->model},      {.text = device->address},
            {.number = device->is_saved}, {.text = description},
        };
        table_add_row(table, row);
    }
    return table;
}
