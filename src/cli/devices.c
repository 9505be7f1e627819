#include "machine/devices.h"
#include "base/error.h"
#include "cli/actions.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "machine/remote/address.h"
#include "view/device_table.h"
#include "view/style.h"

static bool has_state(const GArray *devices, const char *state)
{
    for (size_t i = 0; i < devices->len; i++)
        if (g_strcmp0(g_array_index(devices, struct device, i).state, state) == 0)
            return true;
    return false;
}

static gboolean list_devices(const struct tabling *tabling, const char *host G_GNUC_UNUSED,
                             char **words G_GNUC_UNUSED, GError **error)
{
    OWNED(settings) settings = settings_read(error);
    if (!settings)
        return FALSE;
    g_autoptr(GError) trouble = NULL;
    g_autoptr(GArray) devices = devices_list(settings, &trouble);
    if (trouble)
        terminal_say("%s", trouble->message);
    OWNED(table) table = device_table_new(devices);
    struct output *output = tabling_write(tabling, table);
    if (tabling->format == TABLE_TEXT && has_state(devices, "unauthorized"))
        style_paragraph(output, STYLE_STRONG, "note",
                        "unauthorized: unlock the phone, and allow USB debugging there");
    if (tabling->format == TABLE_TEXT && devices->len == 1)
        style_paragraph(output, STYLE_STRONG, "next", "proclens devices save NAME ssh://BOX");
    return destination_finish(tabling->destination, error);
}

static gboolean save_host(const struct tabling *tabling G_GNUC_UNUSED,
                          const char *host G_GNUC_UNUSED, char **words, GError **error)
{
    if (strchr(words[0], ':'))
        return fail(error, ERROR_USAGE, "devices save takes the name first, and then the address");
    g_auto(GStrv) command = address_command(words[1], error);
    char **changes[SETTING_COUNT] = {[SETTING_ADDRESS] = words + 1};
    return command && settings_change(words[0], changes, error);
}

static gboolean forget_host(const struct tabling *tabling G_GNUC_UNUSED,
                            const char *host G_GNUC_UNUSED, char **words, GError **error)
{
    char **changes[SETTING_COUNT] = {[SETTING_ADDRESS] = words + 1};
    return settings_change(words[0], changes, error);
}

static const struct action actions[] = {
    {"list", "no operand", 0, 0, list_devices},
    {"save", "a name and an address, such as ssh://box", 2, 2, save_host},
    {"forget", "a saved host's name", 1, 1, forget_host},
    {0},
};

static int run_devices(const struct arguments *arguments, GError **error)
{
    return actions_run("devices", actions, device_columns, arguments, error);
}

const struct command devices_command = {
    .name = "devices",
    .id = COMMAND_DEVICES,
    .run = run_devices,
    .actions = actions,
    .operands = "[list | save NAME ADDRESS | forget NAME]",
    .summary = "list and save the machines that --host can reach",
    .description = "Lists this machine, the saved hosts and what adb sees, and connects to none.\n"
                   "An address is ssh://[USER@]BOX[:PORT], adb://[SERIAL] or exec:PREFIX.\n"
                   "Formats are text, json and csv.",
    .examples =
        {
            {"proclens devices", "list the machines"},
            {"proclens devices save db ssh://admin@db7", "let --host db stand for that address"},
            {"proclens devices save web 'exec:docker exec -i web'", "do so for a container"},
        },
};
