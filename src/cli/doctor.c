#include "jobs/doctor.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/tabling.h"
#include "cli/terminal.h"
#include "view/style.h"

static const struct table_column columns[] = {
    {"name", "capability", .type = CELL_TEXT},
    {"works", "works", .type = CELL_BOOLEAN},
    {"purpose", "what it gives", CELL_TEXT, 1, 20, text_elide_end},
    {"cause", NULL, .type = CELL_TEXT},
    {"remedy", NULL, .type = CELL_TEXT},
    {0},
};

/* A remedy is never shortened or wrapped, since it is there to be copied. */
static void print_advice(struct output *output, const struct finding *finding)
{
    g_autofree char *remedy = text_for_terminal(finding->remedy);
    g_string_append_c(output->text, '\n');
    style_paragraph(output, STYLE_WARNING, finding->name, finding->cause);
    style_print(output, STYLE_ACCENT, "  %s", remedy);
    g_string_append_c(output->text, '\n');
}

static int run_doctor(const struct arguments *arguments, GError **error)
{
    OWNED(tabling) tabling = tabling_new(arguments, columns, error);
    if (!tabling)
        return STATUS_USAGE;
    if (tabling->words->len)
        return !fail(error, ERROR_USAGE, "doctor takes no operand");
    g_autoptr(GArray) findings = doctor_examine(tabling->machine, terminal_progress());
    if (!machine_check(tabling->machine, error))
        return STATUS_FAILED;
    const struct finding *found = (const struct finding *)findings->data;
    OWNED(table) table = table_new(columns);
    for (size_t i = 0; i < findings->len; i++)
        table_add_row(table, (struct cell[]){{.text = found[i].name},
                                             {.number = !found[i].cause},
                                             {.text = found[i].purpose},
                                             {.text = found[i].cause},
                                             {.text = found[i].remedy}});
    struct output *output = tabling_write(tabling, table);
    for (size_t i = 0; tabling->format == TABLE_TEXT && i < findings->len; i++)
        if (found[i].cause)
            print_advice(output, &found[i]);
    return !destination_finish(tabling->destination, error);
}

const struct command doctor_command = {
    .name = "doctor",
    .id = COMMAND_DOCTOR,
    .run = run_doctor,
    .operands = "",
    .summary = "check what works here, and say how to enable the rest",
    .description =
        "Tries each capability as this user on this kernel. For one that does not work,\n"
        "it gives the cause and the remedy. It changes no setting, and still exits 0.\n"
        "Formats are text, json and csv.",
    .examples =
        {
            {"proclens doctor", "see what this machine allows"},
            {"proclens doctor --format json > doctor.json", "save that for a bug report"},
        },
};
