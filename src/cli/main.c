#include "base/error.h"
#include "base/settings.h"
#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/help.h"
#include "cli/terminal.h"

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
    if (g_str_equal(words[0], "--manual"))
        return !manual_print(error);
    if (g_str_equal(words[0], "--complete"))
        return !completion_print(words + 1, error);
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, words[0])) {
        const struct command *topic = words[1] ? command_find(words[1], error) : NULL;
        return *error || !help_print(topic, error);
    }
    *command = command_find(words[0], error);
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
