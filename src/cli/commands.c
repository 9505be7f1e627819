#include "cli/commands.h"

#include "base/error.h"
#include "base/suggest.h"

const struct command *const commands[] = {&heap_command,   &snapshot_command,
                                          &waits_command,  &files_command,
                                          &pages_command,  &ps_command,
                                          &stats_command,  &maps_command,
                                          &report_command, &serve_command,
                                          &config_command, &devices_command,
                                          &doctor_command, NULL};

const struct command *command_find(const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; commands[i]; i++) {
        if (g_str_equal(commands[i]->name, name))
            return commands[i];
        g_ptr_array_add(names, (void *)commands[i]->name);
    }
    if (*name == '-')
        fail(error, ERROR_USAGE, "a command has to come before '%s'; see 'proclens --help'", name);
    else
        fail_unknown(error, "command", name, names);
    return NULL;
}
