#include "view/overview.h"
#include "view/style.h"
#include "view/table_text.h"
#include "view/waits/goroutine_table.h"
#include "view/waits/summary.h"

enum {
    MOST_GROUPS = 3
};

static void print_extent(struct output *output, const GPtrArray *recordings)
{
    int64_t duration, count = goroutines_count(recordings, &duration);
    g_autofree char *text =
        g_strdup_printf("%s, %s goroutine%s. Waits that overlap add up.",
                        style_amount(UNIT_NANOSECONDS, duration, false).text,
                        style_amount(UNIT_COUNT, count, false).text, count == 1 ? "" : "s");
    style_paragraph(output, STYLE_STRONG, "Go trace", text);
    g_string_append_c(output->text, '\n');
}

static void print_goroutines(struct output *output, const GPtrArray *recordings)
{
    OWNED(table) table = goroutine_table_new(recordings, false);
    size_t count = MIN(table->rows->len, output_limit(output, MOST_GROUPS));
    if (!count)
        return;
    g_string_append_c(output->text, '\n');
    g_free(table_text_write(table, count, true, output));
    style_print(output, STYLE_FAINT, "--goroutines shows the whole table\n");
}

gboolean go_overview_write(const struct query *query, struct output *output, GError **error)
{
    const GPtrArray *recordings = query->shown.recordings;
    OWNED(wait_summary) summary = wait_summary_new(recordings, go_stack_read, error);
    if (!summary)
        return FALSE;
    print_extent(output, recordings);
    wait_summary_print(summary, output);
    print_goroutines(output, recordings);
    g_string_append_c(output->text, '\n');
    wait_summary_print_notes(summary, output);
    return TRUE;
}

char *go_overview_suggest(const GPtrArray *recordings)
{
    OWNED(wait_summary) summary = wait_summary_new(recordings, go_stack_read, NULL);
    return summary ? g_strdup_printf("--profile %s --format tree", wait_summary_leader(summary))
                   : NULL;
}
