#include "base/error.h"
#include "cli/commands.h"
#include "cli/tabling.h"
#include "machine/android.h"
#include "machine/process_choice.h"
#include "machine/process_search.h"
#include "machine/survey.h"
#include "profile/metric.h"
#include "view/process_table.h"
#include "view/style.h"

enum {
    ROWS_ON_A_TERMINAL = 30
};

static GArray *survey(const struct arguments *arguments, const struct tabling *tabling,
                      GError **error)
{
    struct machine *machine = tabling->machine;
    const GPtrArray *words = tabling->words;
    bool all = arguments_get(arguments, OPTION_ALL) != NULL;
    g_autoptr(GArray) pids = words->len ? processes_search(machine, words, all, error) : NULL;
    if (words->len && !pids)
        return NULL;
    if (pids && arguments_get(arguments, OPTION_TREE))
        processes_add_descendants(machine, pids);
    g_autoptr(GArray) summaries = processes_survey(machine, pids, SURVEY_PAGES);
    if (!machine_check(machine, error))
        return NULL;
    if (!pids && !summaries->len) {
        fail(error, ERROR_FAILED, "/proc lists no process: is it mounted?");
        return NULL;
    }
    for (size_t i = summaries->len; !all && !words->len && i-- > 0;)
        if (!process_is_listed(machine, &g_array_index(summaries, struct process_summary, i)))
            g_array_remove_index(summaries, i);
    return g_steal_pointer(&summaries);
}

static bool has_unknown_pages(const GArray *summaries)
{
    for (size_t i = 0; i < summaries->len; i++)
        if (g_array_index(summaries, struct process_summary, i).pss == METRIC_UNKNOWN)
            return true;
    return false;
}

static int run_ps(const struct arguments *arguments, GError **error)
{
    OWNED(tabling) tabling = tabling_new(arguments, process_columns, error);
    g_autoptr(GArray) summaries = tabling ? survey(arguments, tabling, error) : NULL;
    if (!summaries)
        return STATUS_FAILED;
    bool is_text = tabling->format == TABLE_TEXT;
    if (!tabling->is_sorted)
        tabling->is_sorted = table_order_parse(process_columns, "rss", &tabling->order, NULL);
    if (!tabling->limit && is_text && destination_is_terminal(tabling->destination))
        tabling->limit = ROWS_ON_A_TERMINAL;
    OWNED(table) table = process_table_new(summaries);
    struct output *output = tabling_write(tabling, table);
    bool is_android = machine_facts(tabling->machine)->is_android;
    if (is_text && is_android && !tabling->words->len && !arguments_get(arguments, OPTION_ALL))
        style_paragraph(output, STYLE_STRONG, "note",
                        "these are the applications; --all adds the rest");
    if (is_text && has_unknown_pages(summaries))
        style_paragraph(output, STYLE_STRONG, "note",
                        is_android ? "? is unknown: pss and uss need root, as do maps, pages and "
                                     "snapshot; " ANDROID_ROOT_ADVICE
                                   : "? is unknown: pss and uss of others' processes need root");
    return !destination_finish(tabling->destination, error);
}

const struct command ps_command = {
    .name = "ps",
    .id = COMMAND_PS,
    .run = run_ps,
    .operands = "[PID or TEXT...]",
    .summary = "list processes with their RSS, PSS, USS and swap",
    .description =
        "Lists processes, the largest RSS first: all of them, or those with a given pid\n"
        "or with TEXT in their name or command. cpu is the average since the start.\n"
        "--sort takes a column, after + for rising or - for falling order.\n"
        "Formats are text, json and csv. The last two have more columns, in bytes.",
    .examples =
        {
            {"proclens ps --sort pss --limit 10", "find the ten processes that cost the most"},
            {"proclens ps --tree sshd", "list sshd and all that it started"},
            {"proclens ps --all --format json", "give a script every process and kernel thread"},
        },
};
