#include "cli/arguments.h"

#include <getopt.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/suggest.h"
#include "base/units.h"
#include "cli/commands.h"
#include "machine/process_choice.h"

enum {
    /* What getopt returns for an operand, and for the first option that has no letter. */
    CODE_OPERAND = 1,
    CODE_FIRST_LONG = 256,
};

static int code_of(enum option_id option)
{
    return option_table[option].letter ? option_table[option].letter
                                       : CODE_FIRST_LONG + (int)option;
}

/* OPTION_COUNT if there is none. */
static enum option_id option_with_code(int code)
{
    enum option_id option = 0;
    while (option < OPTION_COUNT && code_of(option) != code)
        option++;
    return option;
}

static void describe_for_getopt(const struct command *command, GString *letters,
                                struct option *longs)
{
    g_string_append(letters, command->runs_program ? "+:" : "-:");
    for (enum option_id option = 0; option < OPTION_COUNT; option++) {
        const struct option_row *row = &option_table[option];
        if (!(row->commands & command->id))
            continue;
        *longs++ = (struct option){row->name, row->argument != NULL, NULL, code_of(option)};
        if (row->letter)
            g_string_append_printf(letters, "%c%s", row->letter, row->argument ? ":" : "");
    }
}

static gboolean fail_option(const struct command *command, const char *word, GError **error)
{
    g_autofree char *typed = g_strndup(word, strcspn(word, "="));
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const struct option_row *row = option_table; row < option_table + OPTION_COUNT; row++) {
        g_autofree char *name = g_strconcat("--", row->name, NULL);
        bool applies = row->commands & command->id;
        if (g_str_equal(name, typed))
            return applies
                       ? fail(error, ERROR_USAGE, "%s takes no value", name)
                       : fail(error, ERROR_USAGE, "%s is not an option of %s", name, command->name);
        if (applies && row->help)
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
    if (suggest_name(typed, names))
        return fail_unknown(error, "option", typed, names);
    return fail(error, ERROR_USAGE, "unknown option '%s'; see 'proclens %s --help'", typed,
                command->name);
}

/* Whether a word after the first operand shows that to be a process, as in `nginx --tree`. */
static bool has_attaching_option(char **words)
{
    for (; *words && !g_str_equal(*words, "--"); words++)
        if (g_str_equal(*words, "--tree") || g_str_equal(*words, "--duration") ||
            g_str_has_prefix(*words, "--duration="))
            return true;
    return false;
}

bool words_name_processes(const struct command *command, char **words)
{
    g_autoptr(GString) letters = g_string_new(NULL);
    struct option longs[OPTION_COUNT + 1] = {0};
    describe_for_getopt(command, letters, longs);
    int count = (int)g_strv_length(words), at = 1;
    bool attaches = false;
    for (int code; (code = getopt_long(count, words, letters->str, longs, NULL)) != -1;
         at = optind) {
        enum option_id option = option_with_code(code == ':' ? optopt : code);
        attaches |= option == OPTION_PID || option == OPTION_TREE || option == OPTION_DURATION;
    }
    const char *first = words[optind];
    if (!first || optind > at) /* getopt has stepped over -- */
        return attaches && !first;
    if (attaches || process_word_is_pid(first))
        return true;
    g_autofree char *program = g_find_program_in_path(first);
    return !strchr(first, '/') &&
           (has_attaching_option(words + optind) || (!program && !words[optind + 1]));
}

static gboolean parse(struct arguments *arguments, const struct command *command, char **words,
                      GError **error)
{
    g_autoptr(GString) letters = g_string_new(NULL);
    struct option longs[OPTION_COUNT + 1] = {0};
    describe_for_getopt(command, letters, longs);
    int count = (int)g_strv_length(words);
    optind = 0;
    for (int at = 1, code; (code = getopt_long(count, words, letters->str, longs, NULL)) != -1;
         at = optind) {
        enum option_id option = option_with_code(code == ':' ? optopt : code);
        if (code == CODE_OPERAND)
            g_ptr_array_add(arguments->operands, optarg);
        else if (option == OPTION_COUNT)
            return fail_option(command, words[at], error);
        else if (code == ':' || (optarg && !*optarg))
            return fail(error, ERROR_USAGE, "--%s needs a value: %s", option_table[option].name,
                        option_table[option].argument);
        else
            g_ptr_array_add(arguments->values[option], optarg ? optarg : "");
    }
    for (int i = optind; i < count; i++)
        g_ptr_array_add(arguments->operands, words[i]);
    return TRUE;
}

struct arguments *arguments_parse(const struct command *command, char **words, GError **error)
{
    OWNED(arguments) arguments = g_new(struct arguments, 1);
    for (size_t i = 0; i < OPTION_COUNT; i++)
        arguments->values[i] = g_ptr_array_new();
    arguments->names_processes = !command->runs_program;
    arguments->operands = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    return parse(arguments, command, words, error) ? g_steal_pointer(&arguments) : NULL;
}

void arguments_free(struct arguments *arguments)
{
    for (size_t i = 0; i < OPTION_COUNT; i++)
        g_ptr_array_unref(arguments->values[i]);
    g_ptr_array_unref(arguments->operands);
    g_free(arguments);
}

const char *arguments_get(const struct arguments *arguments, enum option_id option)
{
    const GPtrArray *values = arguments->values[option];
    return values->len ? values->pdata[values->len - 1] : NULL;
}

struct machine *arguments_machine(const struct arguments *arguments, GError **error)
{
    return machine_connect(arguments_get(arguments, OPTION_HOST), error);
}

GPtrArray *arguments_processes(const struct arguments *arguments)
{
    GPtrArray *words = g_ptr_array_new();
    g_ptr_array_extend(words, arguments->values[OPTION_PID], NULL, NULL);
    g_ptr_array_extend(words, arguments->operands, NULL, NULL);
    return words;
}

gboolean option_parse_amount(enum option_id option, const char *text, enum unit unit,
                             int64_t *value, GError **error)
{
    if (unit_parse(unit, text, value, error))
        return TRUE;
    g_prefix_error(error, "--%s: ", option_table[option].name);
    return FALSE;
}

gboolean arguments_read_series(const struct arguments *arguments, int64_t *interval, int64_t *count,
                               GError **error)
{
    const char *every = arguments_get(arguments, OPTION_EVERY) ?: "1s";
    const char *times = arguments_get(arguments, OPTION_TIMES);
    if (!option_parse_amount(OPTION_EVERY, every, UNIT_NANOSECONDS, interval, error))
        return FALSE;
    if (*interval < 10 * MILLISECOND || *interval > INT64_MAX / 2)
        return fail(error, ERROR_USAGE, "--every: %s is out of range; the least is 10ms", every);
    return !times || g_ascii_string_to_signed(times, 10, 1, INT64_MAX, count, NULL) ||
           fail(error, ERROR_USAGE, "--count: '%s' is not a number from 1", times);
}
