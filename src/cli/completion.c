#include "cli/completion.h"

#include "cli/destination.h"
#include "cli/offers.h"

static void offer_commands(struct offers *offers)
{
    for (size_t i = 0; commands[i]; i++)
        offers_add(offers, commands[i]->name, commands[i]->summary);
}

static void offer_options(struct offers *offers, const struct command *command)
{
    for (const struct option_row *row = option_table; row < option_table + OPTION_COUNT; row++) {
        g_autofree char *name = g_strconcat("--", row->name, NULL);
        if (row->help && (row->commands & command->id))
            offers_add(offers, name, row->help);
    }
}

/* The option that took its value from the end of `word`, or OPTION_COUNT. */
static enum option_id option_that_took(const struct arguments *arguments, const char *word)
{
    const char *equals = strchr(word, '=');
    enum option_id option = 0;
    for (; option < OPTION_COUNT; option++) {
        const char *value = arguments_get(arguments, option);
        if (value == word || (equals && value == equals + 1))
            break;
    }
    return option;
}

/*
 * The real parser reads the line with a stand-in for the unfinished word, which shows what that
 * word is. Returns where another program's command line starts, from 1, or 0.
 */
static size_t offer_within(struct offers *offers, struct command command, char **words, size_t last)
{
    const char *typed = offers->typed, *equals = *typed == '-' ? strchr(typed, '=') : NULL;
    g_autofree char *stand_in =
        g_strdup_printf("%.*sx", equals ? (int)(equals + 1 - typed) : 0, typed);
    g_autofree char **line = g_memdup2(words, (last + 2) * sizeof *words);
    line[last] = NULL;
    bool options_ended = g_strv_contains((const char *const *)line, "--");
    if (command.attaches && words_name_processes(&command, line))
        command.runs_program = false;
    line[last] = stand_in;
    OWNED(arguments) arguments = arguments_parse(&command, line, NULL);
    if (!arguments)
        return 0;
    enum option_id option = option_that_took(arguments, stand_in);
    size_t operands = arguments->operands->len;
    if (option != OPTION_COUNT) {
        offers->kept = arguments_get(arguments, option) - stand_in;
        offers_add_values(offers, &command, arguments, option);
    } else if (*typed == '-' && !options_ended && !(command.runs_program && operands > 1)) {
        offer_options(offers, &command);
    } else if (command.runs_program) {
        return last + 2 - operands;
    } else {
        offers_add_operands(offers, &command, arguments);
    }
    return 0;
}

gboolean completion_print(char **words, GError **error)
{
    size_t last = *words ? g_strv_length(words) - 1 : 0, program = 0;
    g_autoptr(GString) lines = g_string_new(NULL);
    struct offers offers = {.typed = words[last] ?: "", .lines = lines, .paths = "nothing"};
    const struct command *command = last ? command_find(words[0], NULL) : NULL;
    if (command) {
        program = offer_within(&offers, *command, words, last);
    } else if (last == 0 && *offers.typed == '-') {
        offers_add(&offers, "--help", "list the commands");
        offers_add(&offers, "--version", "print the version");
    } else if (last == 0 || (last == 1 && g_str_equal(words[0], "help"))) {
        offer_commands(&offers);
    }
    OWNED(destination) destination = destination_for_stream(stdout);
    GString *text = destination_begin(destination, 0)->text;
    if (program)
        g_string_append_printf(text, "command %zu\n", program);
    else
        g_string_append_printf(text, "%s\n%s", offers.paths, lines->str);
    return destination_finish(destination, error);
}
