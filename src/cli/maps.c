#include "base/error.h"
#include "cli/commands.h"
#include "cli/showing.h"
#include "cli/tabling.h"
#include "cli/terminal.h"
#include "jobs/open.h"
#include "machine/process_choice.h"
#include "machine/residency.h"
#include "view/maps_table.h"

static gboolean show(const struct tabling *tabling, const GArray *mappings, const GArray *resident,
                     uint32_t page_size, GError **error)
{
    OWNED(table) table = maps_table_new(mappings, resident, page_size);
    struct output *output = tabling_write(tabling, table);
    if (tabling->format == TABLE_TEXT)
        maps_write_totals(mappings, output);
    return destination_finish(tabling->destination, error);
}

static gboolean show_process(const struct tabling *tabling, GError **error)
{
    int pid = tabling_choose_process(tabling, error);
    if (pid < 0)
        return FALSE;
    g_autoptr(GArray) mappings = NULL;
    struct residency residency;
    if (!process_read_maps(tabling->machine, pid, &mappings, &residency, error))
        return FALSE;
    gboolean done = show(tabling, mappings, residency.resident,
                         machine_facts(tabling->machine)->page_size, error);
    if (done && !residency.exact)
        terminal_say("estimated: without root, this kernel cannot tell some resident pages from "
                     "those that were only read");
    residency_clear(&residency);
    return done;
}

static void say_notes(const struct recording *recording, uint32_t image)
{
    for (size_t i = 0; i < recording->notes->len; i++) {
        const struct note *note = &g_array_index(recording->notes, struct note, i);
        if (note->kind != NOTE_HINT && (note->image == NO_IMAGE || note->image == image))
            terminal_say("%s: %s", view_note_kind_name(note->kind), note->text);
    }
}

static gboolean show_file(const struct tabling *tabling, const struct arguments *arguments,
                          GError **error)
{
    struct query query = {.process = arguments_get(arguments, OPTION_PROCESS)};
    const char *snapshot = arguments_get(arguments, OPTION_SNAPSHOT);
    if (snapshot && !parse_snapshot(snapshot, &query.shown.snapshot, error))
        return FALSE;
    g_autoptr(GPtrArray) recordings =
        open_files((char **)arguments->operands->pdata, NULL, NULL, error);
    query.shown.recordings = recordings;
    const struct mapping_table *table = recordings ? maps_table_find(&query, error) : NULL;
    if (!table)
        return FALSE;
    g_autoptr(GArray) resident = NULL;
    if (table->resident.count &&
        !(resident = page_runs_unpack(&table->resident, table->page_size, error)))
        return FALSE;
    if (!show(tabling, table->mappings, resident, table->page_size, error))
        return FALSE;
    say_notes(recordings->pdata[0], table->image);
    return TRUE;
}

/* A process wins over a file of its name, which is most likely its executable. */
static bool names_file(const struct tabling *tabling, const struct arguments *arguments)
{
    if (machine_host(tabling->machine) || tabling->words->len != 1 || arguments->operands->len != 1)
        return false;
    const char *word = tabling->words->pdata[0];
    if (!g_str_equal(word, "-") && !strchr(word, '/') && !g_str_has_suffix(word, ".lens") &&
        !g_file_test(word, G_FILE_TEST_IS_REGULAR))
        return false;
    g_autoptr(GArray) pids = processes_choose(tabling->machine, tabling->words, false, true, NULL);
    return !pids;
}

static int run_maps(const struct arguments *arguments, GError **error)
{
    OWNED(tabling) tabling = tabling_new(arguments, maps_columns, error);
    if (!tabling)
        return STATUS_USAGE;
    if (names_file(tabling, arguments))
        return !show_file(tabling, arguments, error);
    if (arguments_get(arguments, OPTION_SNAPSHOT) || arguments_get(arguments, OPTION_PROCESS))
        return !fail(error, ERROR_USAGE, "--snapshot and --process choose within a recording");
    return !show_process(tabling, error);
}

const struct command maps_command = {
    .name = "maps",
    .id = COMMAND_MAPS,
    .run = run_maps,
    .operands = "PID or FILE",
    .summary = "list a process's mappings, and draw their resident pages",
    .description = "Lists the mappings of a process, of a snapshot or of a saved smaps file.\n"
                   "The picture runs from a mapping's start to its end: the darker, the more of\n"
                   "those pages are in RAM. p. is private and s. is shared.\n"
                   "Formats are text, json and csv. The last two give each run of resident pages.",
    .examples =
        {
            {"proclens maps nginx --sort rss --limit 20", "list the mappings that take most RAM"},
            {"proclens maps app.lens --snapshot 1 --format csv", "export those of a snapshot"},
        },
};
