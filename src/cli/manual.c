#include "base/settings.h"
#include "cli/destination.h"
#include "cli/help.h"
#include "view/format.h"

struct term {
    const char *name, *meaning;
};

static const struct term statuses[] = {
    {"0", "success"},
    {"1", "failure"},
    {"2", "bad usage"},
    {"3", "a check such as --fail-above tripped"},
    {"125",
     "proclens failed, where it was to run a program; otherwise the status is the program's"},
    {"126, 127", "the program could not be run, or was not found"},
    {"128+N", "signal N killed the program"},
    {0},
};

static const struct term variables[] = {
    {"DEBUGINFOD_URLS", "servers to ask for debug files"},
    {"NO_COLOR", "turns colours off"},
    {"PROCLENS_BPF_LOG", "shows why the kernel refuses a BPF program"},
    {"PROCLENS_CONNECT_TIMEOUT", "how long to wait for another machine, such as 10s"},
    {"PROCLENS_IDLE_TIMEOUT", "how long serve keeps an unused link to another machine"},
    {"XDG_CONFIG_HOME", "has proclens/config and proclens/rules; by default ~/.config"},
    {"XDG_DATA_HOME", "has proclens/recordings; by default ~/.local/share"},
    {0},
};

/* roff would set these as typographic characters, which no shell takes. */
static void add_text(GString *page, const char *text)
{
    static const char *const escapes[UCHAR_MAX + 1] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq",
        ['`'] = "\\(ga", ['^'] = "\\(ha", ['~'] = "\\(ti"};
    for (; *text; text++) {
        if (*text == '.' && page->str[page->len - 1] == '\n')
            g_string_append(page, "\\&");
        g_string_append(page, escapes[(unsigned char)*text] ?: (char[]){*text, '\0'});
    }
}

static void add(GString *page, const char *before, const char *text, const char *after)
{
    g_string_append(page, before);
    add_text(page, text);
    g_string_append(page, after);
}

static void add_term(GString *page, const char *name, const char *meaning)
{
    add(page, ".TP\n\\fB", name, "\\fR\n");
    add(page, "", meaning, "\n");
}

static void add_terms(GString *page, const char *section, const struct term *terms)
{
    add(page, ".SH ", section, "\n");
    for (; terms->name; terms++)
        add_term(page, terms->name, terms->meaning);
}

static void add_usage(GString *page, const struct command *command)
{
    add(page, "\\fBproclens ", command->name, "\\fR [OPTION...]");
    add(page, *command->operands ? " " : "", command->operands, "\n");
}

static bool is_option_of(const struct option_row *row, const struct command *command)
{
    return row->help && (row->commands & command->id);
}

static void add_command(GString *page, const struct command *command)
{
    add(page, ".SS ", command->name, "\n");
    add_usage(page, command);
    add(page, ".PP\n", command->description, "\n.PP\nOptions:");
    for (const struct option_row *row = option_table; row < option_table + OPTION_COUNT; row++)
        if (is_option_of(row, command))
            add(page, "\n\\fB\\-\\-", row->name, "\\fR");
    g_string_append_c(page, '\n');
    for (size_t i = 0; i < G_N_ELEMENTS(command->examples) && command->examples[i].command; i++) {
        add(page, ".PP\nTo ", command->examples[i].meaning, ":\n");
        add(page, ".RS 4\n", command->examples[i].command, "\n.RE\n");
    }
}

static void add_option(GString *page, const struct option_row *row)
{
    g_string_append(page, ".TP\n");
    if (row->letter)
        g_string_append_printf(page, "\\fB\\-%c\\fR, ", row->letter);
    add(page, "\\fB\\-\\-", row->name, "\\fR");
    if (row->argument)
        add(page, " \\fI", row->argument, "\\fR");
    add(page, "\n", row->help, "\n.br\n");
    const char *separator = "(";
    for (size_t i = 0; commands[i]; i++) {
        if (!is_option_of(row, commands[i]))
            continue;
        add(page, separator, commands[i]->name, "");
        separator = ", ";
    }
    g_string_append(page, ")\n");
}

static void add_choices(GString *page)
{
    g_string_append(page, ".SH PROFILES\n");
    for (const struct profile_type *type = profile_types; type->name; type++)
        add_term(page, type->name, type->meaning);
    g_string_append(page, ".SH METRICS\n");
    for (const struct metric *metric = metrics; metric->name; metric++)
        add_term(page, metric->name, metric->meaning);
    g_string_append(page, ".SH FORMATS\n");
    for (const struct format *format = formats; format->name; format++)
        add_term(page, format->name, format->meaning);
    g_string_append(page, ".SH SETTINGS\n");
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        add_term(page, setting_table[id].name, setting_table[id].meaning);
        if (!setting_applies(NULL, id))
            g_string_append(page, "(of a saved host)\n");
    }
}

gboolean manual_print(GError **error)
{
    OWNED(destination) destination = destination_for_stream(stdout);
    GString *page = destination_begin(destination, 0)->text;
    g_string_append(page, ".TH PROCLENS 1 \"\" \"proclens " PROCLENS_VERSION "\"\n.nh\n.ad l\n"
                          ".SH NAME\nproclens \\- inspect the memory, waits and files of programs\n"
                          ".SH SYNOPSIS\n");
    for (size_t i = 0; commands[i]; i++) {
        add_usage(page, commands[i]);
        g_string_append(page, ".br\n");
    }
    add(page, "\\fBproclens\\fR ", "--help | --version", "\n");
    add(page, ".SH DESCRIPTION\n", HELP_PURPOSE, "\nThe program needs no rebuild.\n");
    for (size_t i = 0; commands[i]; i++)
        add_term(page, commands[i]->name, commands[i]->summary);
    g_string_append(page, ".SH COMMANDS\n");
    for (size_t i = 0; commands[i]; i++)
        add_command(page, commands[i]);
    g_string_append(page, ".SH OPTIONS\n");
    for (const struct option_row *row = option_table; row < option_table + OPTION_COUNT; row++)
        if (row->help)
            add_option(page, row);
    add_choices(page);
    add_terms(page, "EXIT STATUS", statuses);
    add_terms(page, "ENVIRONMENT", variables);
    g_string_append(page, ".SH SEE ALSO\nThe whole manual starts at "
                          "\\fIshare/doc/proclens/README.md\\fR, below the prefix of the "
                          "installation, such as \\fI/usr\\fR.\n");
    return destination_finish(destination, error);
}
