#include "cli/help.h"

#include "cli/destination.h"
#include "view/format.h"
#include "view/style.h"

enum {
    TERM_WIDTH = 25
};

static void print_term(struct output *output, int width, const char *term, const char *meaning)
{
    style_print(output, STYLE_ACCENT, "  %-*s ", width - 1, term);
    style_print(output, STYLE_PLAIN, "%s\n", meaning);
}

static void print_example(struct output *output, const struct example *example)
{
    style_print(output, STYLE_FAINT, "  # %s", example->meaning);
    style_print(output, STYLE_PLAIN, "\n  %s\n", example->command);
}

static void print_options(struct output *output, const struct command *command)
{
    style_title(output, "Options");
    for (const struct option_row *row = option_table; row < option_table + OPTION_COUNT; row++) {
        if (!(row->commands & command->id) || !row->help)
            continue;
        char letter[] = {'-', row->letter, ',', '\0'};
        g_autofree char *term = g_strdup_printf("%3s --%s %s", row->letter ? letter : "", row->name,
                                                row->argument ? row->argument : "");
        print_term(output, TERM_WIDTH, term, row->help);
    }
}

static void print_choices(struct output *output)
{
    const int width = 14;
    style_title(output, "Profiles");
    for (const struct profile_type *type = profile_types; type->name; type++)
        print_term(output, width, type->name, type->meaning);
    style_title(output, "Metrics");
    for (const struct metric *metric = metrics; metric->name; metric++)
        print_term(output, width, metric->name, metric->meaning);
    style_title(output, "Formats");
    for (const struct format *format = formats; format->name; format++)
        print_term(output, width, format->name, format->meaning);
}

static void print_command(struct output *output, const struct command *command)
{
    style_print(output, STYLE_PLAIN, "Usage: proclens %s [OPTION...] %s\n\n%s\n", command->name,
                command->operands, command->description);
    print_options(output, command);
    if (option_table[OPTION_PROFILE].commands & command->id)
        print_choices(output);
    style_title(output, "Examples");
    for (size_t i = 0; i < G_N_ELEMENTS(command->examples) && command->examples[i].command; i++)
        print_example(output, &command->examples[i]);
}

static void print_commands(struct output *output)
{
    g_string_append(output->text, "Usage: proclens COMMAND [OPTION...]\n\n" HELP_PURPOSE "\n");
    style_title(output, "Commands");
    for (size_t i = 0; commands[i]; i++)
        print_term(output, 10, commands[i]->name, commands[i]->summary);
    style_title(output, "Examples");
    for (size_t i = 0; commands[i]; i++)
        print_example(output, &commands[i]->examples[0]);
    g_string_append(output->text, "\n'proclens COMMAND --help' lists a command's options, and\n"
                                  "'proclens --version' prints the version.\n");
}

gboolean help_print(const struct command *command, GError **error)
{
    OWNED(destination) destination = destination_for_stream(stdout);
    struct output *output = destination_begin(destination, 0);
    if (command)
        print_command(output, command);
    else
        print_commands(output);
    return destination_finish(destination, error);
}

gboolean version_print(GError **error)
{
    OWNED(destination) destination = destination_for_stream(stdout);
    g_string_append(destination_begin(destination, 0)->text, "proclens " PROCLENS_VERSION "\n");
    return destination_finish(destination, error);
}
