/* The overview of `files`: the verdict, the totals, inputs and outputs, and the processes. */
#include "view/files/folding.h"
#include "view/files/names.h"
#include "view/files/programs.h"
#include "view/files/ranking.h"
#include "view/notes.h"
#include "view/overview.h"
#include "view/style.h"

enum {
    OWN_ROWS = 5,
    OTHER_ROWS = 3,
    GROUP_DEPTH = 2, /* paths outside the project are added up to such as /usr/lib */
};

struct summary {
    const struct file_set *set;
    struct output *output;
    uint32_t project; /* the root directory, else where the command started; or NO_ENTRY */
    bool *is_own, *is_virtual;
};

static void print_verdict(struct output *output, const GArray *notes)
{
    bool is_complete = true;
    for (size_t i = 0; i < notes->len; i++)
        is_complete &= g_array_index(notes, struct view_note, i).kind != NOTE_INCOMPLETE;
    if (is_complete)
        style_paragraph(output, STYLE_STRONG, "complete", "nothing is known to be left out");
    style_notes(output, notes, true);
}

static void print_total(struct output *output, const char *label, struct file_amount amount,
                        bool has_size)
{
    style_print(output, STYLE_PLAIN, "%s ", label);
    style_print(output, STYLE_ACCENT, "%s", unit_format(UNIT_COUNT, amount.count).text);
    if (has_size && amount.size)
        style_print(output, STYLE_PLAIN, " (%s%s)", amount.size == METRIC_UNKNOWN ? "size " : "",
                    style_amount(UNIT_BYTES, amount.size, false).text);
}

/* Interesting are the files that exist, but for the kernel's. */
static void print_totals(const struct summary *summary, const uint32_t *rows)
{
    const struct file_set *set = summary->set;
    struct file_amount all = {0}, absent = {0}, interesting = {0}, reduced = {0};
    g_autofree bool *has_row = g_new0(bool, set->count);
    for (uint32_t i = 0; i < set->count; i++) {
        const struct file_entry *entry = &set->entries[i];
        if (!entry->kept || entry->facts.type == FILE_TYPE_DIRECTORY)
            continue;
        all.count++;
        if (!(entry->facts.flags & PATH_REMAINS)) {
            absent.count++;
        } else if (!summary->is_virtual[i]) {
            file_amount_add(&interesting, (struct file_amount){entry->facts.size, 1});
            reduced.count += !has_row[rows[i]];
            has_row[rows[i]] = true;
        }
    }
    print_total(summary->output, "files: total", all, false);
    print_total(summary->output, ", non-existent", absent, false);
    print_total(summary->output, ", interesting", interesting, true);
    if (reduced.count < interesting.count)
        print_total(summary->output, ", reduced to", reduced, false);
    g_string_append_c(summary->output->text, '\n');
}

static void print_other_profiles(const struct summary *summary)
{
    int64_t counts[FILE_PROFILE_COUNT] = {0};
    for (uint32_t entry = 0; entry < summary->set->count; entry++)
        for (enum file_profile profile = FILES_SCRATCH; profile < FILE_PROFILE_COUNT; profile++)
            counts[profile] += (summary->set->entries[entry].kept >> profile) & 1;
    for (enum file_profile profile = FILES_SCRATCH; profile < FILE_PROFILE_COUNT; profile++) {
        g_string_append(summary->output->text, profile == FILES_SCRATCH ? "paths: " : ", ");
        print_total(summary->output, file_profile_name(profile),
                    (struct file_amount){.count = counts[profile]}, false);
    }
    g_string_append_c(summary->output->text, '\n');
}

/* Gives a row to each directory at GROUP_DEPTH and to each variable, and none to the project. */
static uint32_t *group_others(const struct summary *summary, const uint32_t *folded, bool groups)
{
    const struct file_set *set = summary->set;
    g_autofree uint8_t *depths = g_malloc0(set->count);
    uint32_t *rows = g_new0(uint32_t, set->count);
    for (uint32_t i = 1; i < set->count; i++) {
        uint32_t parent = set->entries[i].parent;
        bool joins = groups && depths[parent] == GROUP_DEPTH && !set->entries[i].alias;
        depths[i] = set->entries[i].alias ? GROUP_DEPTH : MIN(depths[parent] + 1, GROUP_DEPTH);
        rows[i] = summary->is_own[i] ? NO_ENTRY : joins ? rows[parent] : folded[i];
    }
    return rows;
}

/* A few files are named; many give way to their directories. */
static void rank_others(const struct summary *summary, const uint32_t *folded,
                        struct file_ranking *ranking)
{
    size_t count = 0;
    for (uint32_t i = 0; i < summary->set->count; i++)
        count += !summary->is_own[i] && (summary->set->entries[i].kept & ranking->profiles);
    g_autofree uint32_t *rows = group_others(summary, folded, count > ranking->limit);
    ranking->rows = rows;
    file_ranking_fill(ranking);
    ranking->rows = NULL;
}

static void print_profile(const struct summary *summary, const char *name,
                          enum file_profile profile, const uint32_t *folded)
{
    const struct file_set *set = summary->set;
    struct output *output = summary->output;
    g_autofree uint32_t *rows = g_new(uint32_t, set->count);
    for (uint32_t entry = 0; entry < set->count; entry++)
        rows[entry] = summary->is_own[entry] ? folded[entry] : NO_ENTRY;
    struct file_ranking own = {set, PROFILE_BIT(profile), rows,
                               .limit = output_limit(output, OWN_ROWS)};
    struct file_ranking others = {set, PROFILE_BIT(profile),
                                  .limit = output_limit(output, OTHER_ROWS)};
    file_ranking_fill(&own);
    rank_others(summary, folded, &others);
    struct file_amount total = own.total;
    file_amount_add(&total, others.total);
    style_print(output, STYLE_STRONG, "\n%s", name);
    print_total(output, ":", total, true);
    if (own.row_count && others.row_count)
        print_total(output, ", the project's own", own.total, true);
    g_string_append_c(output->text, '\n');
    file_ranking_print(&own, summary->project, output);
    file_ranking_print(&others, NO_ENTRY, output);
    g_array_unref(own.largest);
    g_array_unref(others.largest);
}

static uint32_t find_project(const struct file_set *set)
{
    uint32_t start = file_set_find_start(set);
    return set->query->paths.root ? set->root : start ? start : NO_ENTRY;
}

gboolean files_overview_write(const struct query *query, struct output *output, GError **error)
{
    OWNED(selection) selection = selection_new(query, error);
    OWNED(file_set) set = selection ? file_set_new(selection, EVERY_FILE_PROFILE, error) : NULL;
    if (!set)
        return FALSE;
    uint32_t project = find_project(set);
    g_autofree bool *is_own = file_set_mark_below(set, project);
    g_autofree bool *is_virtual = file_set_mark_virtual(set);
    g_autofree uint32_t *input_rows = file_set_fold(set, PROFILE_BIT(FILES_INPUTS));
    g_autofree uint32_t *output_rows = file_set_fold(set, PROFILE_BIT(FILES_OUTPUTS));
    g_autoptr(GArray) notes = notes_gather(selection);
    struct summary summary = {set, output, project, is_own, is_virtual};
    print_verdict(output, notes);
    print_totals(&summary, input_rows);
    print_other_profiles(&summary);
    print_profile(&summary, "Inputs", FILES_INPUTS, input_rows);
    print_profile(&summary, "Outputs", FILES_OUTPUTS, output_rows);
    programs_print(set, output);
    return TRUE;
}
