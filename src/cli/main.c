#include "base/error.h"
#include "base/settings.h"
#include "base/suggest.h"
#include "cli/commands.h"
#include "cli/terminal.h"

const struct command *const commands[] = {&heap_command,   &snapshot_command,
                                          &waits_command,  &files_command,
                                          &pages_command,  &ps_command,
                                          &stats_command,  &maps_command,
                                          &report_command, &serve_command,
                                          &config_command, &devices_command,
                                          &doctor_command, NULL};

static const struct command *find_command(const char *name, GError **error)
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

static int status_of(const GError *error, const struct command *command)
{
    if (g_error_matches(error, PROCLENS_ERROR, ERROR_COMMAND_ABSENT))
        return STATUS_PROGRAM_ABSENT;
    if (g_error_matches(error, PROCLENS_ERROR, ERROR_COMMAND_UNFIT))
        return STATUS_PROGRAM_UNFIT;
    if (command && command->runs_program)
        return STATUS_RECORDER_FAILED;
    return g_error_matches(error, PROCLENS_ERROR, ERROR_USAGE) ? STATUS_USAGE : STATUS_FAILED;
}

static int run_command(const struct command *command, char **words, GError **error)
{
    OWNED(arguments) arguments = arguments_parse(command, words, error);
    if (!arguments)
        return STATUS_USAGE;
    if (arguments_get(arguments, OPTION_HELP))
        return !help_print(command, error);
    OWNED(settings) checked = settings_read(error);
    if (!checked)
        return STATUS_FAILED;
    return command->run(arguments, error);
}

static int run(char **words, const struct command **command, GError **error)
{
    if (!words[0])
        return !fail(error, ERROR_USAGE,
                     "no command was given; try 'proclens heap -- CMD' or 'proclens --help'");
    if (g_strv_contains((const char *[]){"--version", "-V", NULL}, words[0]))
        return !version_print(error);
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, words[0])) {
        const struct command *topic = words[1] ? find_command(words[1], error) : NULL;
        return *error || !help_print(topic, error);
    }
    *command = find_command(words[0], error);
    if (!*command)
        return STATUS_USAGE;
    static struct command attaching;
    if ((*command)->attaches && words_name_processes(*command, words)) {
        attaching = **command;
        attaching.runs_program = false;
        *command = &attaching;
    }
    return run_command(*command, words, error);
}

int main(int count, char **words)
{
    g_autoptr(GError) error = NULL;
    const struct command *command = NULL;
    int status = run(words + (count > 0), &command, &error);
    if (!error)
        return status;
    terminal_say("%s", error->message);
    return status_of(error, command);
}
