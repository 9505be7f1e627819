/* The overview of `files`: the verdict, the totals, inputs and outputs, and the processes. */
#include "view/files/programs.h"
#include "view/files/summary.h"
#include "view/overview.h"
#include "view/style.h"

enum {
    OWN_ROWS = 5,
    OTHER_ROWS = 3,
};

static void print_verdict(struct output *output, const struct file_summary *summary)
{
    if (summary->is_complete)
        style_paragraph(output, STYLE_STRONG, "complete", "nothing is known to be left out");
    style_notes(output, summary->notes, true);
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

static void print_totals(struct output *output, const struct file_summary *summary)
{
    print_total(output, "files: total", summary->all, false);
    print_total(output, ", non-existent", summary->absent, false);
    print_total(output, ", interesting", summary->interesting, true);
    if (summary->reduced.count < summary->interesting.count)
        print_total(output, ", reduced to", summary->reduced, false);
    for (enum file_profile profile = FILES_SCRATCH; profile < FILE_PROFILE_COUNT; profile++) {
        g_string_append(output->text, profile == FILES_SCRATCH ? "\npaths: " : ", ");
        print_total(output, file_profile_name(profile),
                    (struct file_amount){.count = summary->counts[profile]}, false);
    }
    g_string_append_c(output->text, '\n');
}

static void print_profile(struct output *output, const struct file_summary *summary,
                          const char *name, enum file_profile profile)
{
    struct file_ranking own = {.limit = output_limit(output, OWN_ROWS)};
    struct file_ranking others = {.limit = output_limit(output, OTHER_ROWS)};
    struct file_amount total = file_summary_rank(summary, profile, &own, &others);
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

gboolean files_overview_write(const struct query *query, struct output *output, GError **error)
{
    OWNED(file_summary) summary = file_summary_new(query, error);
    if (!summary)
        return FALSE;
    print_verdict(output, summary);
    print_totals(output, summary);
    print_profile(output, summary, "Inputs", FILES_INPUTS);
    print_profile(output, summary, "Outputs", FILES_OUTPUTS);
    programs_print(summary->set, output);
    return TRUE;
}
