#include <string.h>

#include "base/text.h"
#include "view/overview.h"
#include "view/site_list.h"
#include "view/style.h"
#include "view/table_text.h"
#include "view/waits/findings.h"
#include "view/waits/hang_text.h"
#include "view/waits/site_text.h"
#include "view/waits/thread_table.h"

enum {
    LEADING_ROWS = 3,
    OTHER_ROWS = 2,
    MOST_LISTS = 3,
    MOST_THREADS = 3,
    LONGEST_FOCUS = 40,
};

static void print_extent(struct output *output, const struct wait_findings *findings)
{
    g_autoptr(GString) text = g_string_new(style_amount(UNIT_COUNT, findings->threads, false).text);
    g_string_append(text, findings->threads == 1 ? " thread" : " threads");
    if (findings->processes > 1)
        g_string_append_printf(text, " in %s%s processes",
                               findings->has_more_processes ? "at least " : "",
                               style_amount(UNIT_COUNT, (int64_t)findings->processes, false).text);
    g_string_append_printf(text, " ran for %s.%s", wait_time_text(findings->running).text,
                           findings->threads > 1 ? " Waits that overlap add up." : "");
    style_paragraph(output, STYLE_STRONG, findings->is_exact ? "Exact" : "Sampled", text->str);
    g_string_append_c(output->text, '\n');
}

/* `shown` gets each site's frame, here and below. */
static void print_parties(struct output *output, const char *lead, const GArray *sites,
                          int64_t whole, size_t most, GPtrArray *shown)
{
    int column = STYLE_FIGURES_WIDTH + (int)strlen(lead) + 1;
    for (size_t i = 0; i < MIN(sites->len, output_limit(output, most)); i++) {
        const struct ranked_wait *site = &g_array_index(sites, struct ranked_wait, i);
        if (i && !output->limit && site->delay < whole / WAIT_SMALL_PART)
            break;
        style_print(output, STYLE_FAINT, "%*s%*s ", STYLE_FIGURES_WIDTH - 2,
                    site->delay < whole - whole / WAIT_SMALL_PART
                        ? style_share(site->delay, whole).text
                        : "",
                    (int)strlen(lead) + 2, lead);
        style_frame(output, site->verdict.site, style_room(output, (size_t)column));
        g_string_append_c(output->text, '\n');
        g_ptr_array_add(shown, (void *)site->verdict.site);
    }
}

static void print_subject(struct output *output, const struct ranked_subject *subject,
                          int64_t whole, size_t most_sites, GPtrArray *shown)
{
    const struct ranked_wait *sum = &subject->sum;
    g_autoptr(GString) counted = g_string_new(NULL);
    if (sum->count > 0)
        g_string_printf(counted, "  %s × %s", style_amount(UNIT_COUNT, sum->count, false).text,
                        wait_time_text(sum->delay / sum->count).text);
    g_autoptr(GString) whole_name = g_string_new(NULL);
    wait_append_subject(whole_name, &sum->verdict);
    g_autofree char *name = style_name(
        whole_name->str, style_room(output, STYLE_FIGURES_WIDTH + text_width(counted->str)));
    style_figures(output, UNIT_NANOSECONDS, sum->delay, whole);
    style_print(output, STYLE_STRONG, "%s", name);
    style_print(output, STYLE_PLAIN, "%s\n", counted->str);
    bool is_lock = sum->verdict.topic == TOPIC_LOCK;
    print_parties(output, is_lock ? "  wanted in" : "  in", subject->waiters, sum->delay,
                  most_sites, shown);
    print_parties(output, "  held by  ", subject->holders, sum->delay, most_sites, shown);
}

static void print_finding(struct output *output, const struct wait_finding *finding, bool leads,
                          GPtrArray *shown)
{
    const struct wait_heading *heading = &wait_headings[finding->topic];
    size_t most = leads ? LEADING_ROWS : OTHER_ROWS;
    g_autofree char *text =
        g_strdup_printf("%s %s", wait_time_text(finding->delay).text, heading->meaning);
    wait_print_heading(output, heading->label, text);
    if (!finding->subjects) {
        wait_print_sites(output, finding->sites, WAIT_HELD_UP, finding->delay, most);
        g_ptr_array_add(shown,
                        (void *)g_array_index(finding->sites, struct ranked_wait, 0).verdict.site);
        return;
    }
    for (size_t i = 0; i < MIN(finding->subjects->len, output_limit(output, most)); i++) {
        const struct ranked_subject *subject = finding->subjects->pdata[i];
        if (i && !output->limit && subject->sum.delay < finding->delay / WAIT_SMALL_PART)
            break;
        print_subject(output, subject, finding->delay, leads && !i ? OTHER_ROWS : 1, shown);
    }
}

/* With `most_lists` of 0 there is only the line of totals. */
static void print_held_up(struct output *output, const struct wait_findings *findings,
                          size_t most_lists, GPtrArray *shown)
{
    g_autoptr(GString) small = g_string_new(NULL);
    size_t lists = 0;
    for (size_t i = 0; i < TOPIC_COUNT; i++) {
        const struct wait_finding *finding = findings->order[i];
        const char *brief = wait_headings[finding->topic].brief;
        if (!brief || !finding->sites->len)
            continue;
        if (output->limit || (lists < most_lists && !wait_finding_is_small(findings, finding)))
            print_finding(output, finding, !lists++, shown);
        else
            g_string_append_printf(small, "%s%s %s", small->len ? ", " : "", brief,
                                   wait_time_text(finding->delay).text);
    }
    if (small->len)
        style_paragraph(output, STYLE_STRONG, lists ? "Smaller" : "In all", small->str);
    if (small->len || lists)
        g_string_append_c(output->text, '\n');
}

static void print_idle(struct output *output, const struct wait_findings *findings, bool leads)
{
    const struct wait_finding *idle = &findings->topics[TOPIC_IDLE];
    const struct wait_finding *parent = &findings->topics[TOPIC_PARENT];
    g_autoptr(GString) text = g_string_new(NULL);
    if (idle->delay)
        g_string_printf(text, "%s awaiting work", wait_time_text(idle->delay).text);
    if (parent->delay)
        g_string_append_printf(text, "%s%s for its threads or children", text->len ? ", " : "",
                               wait_time_text(parent->delay).text);
    if (!text->len)
        return;
    wait_print_heading(output, leads ? "Mostly idle" : "Idle, set apart", text->str);
    wait_print_sites(output, idle->sites, WAIT_IDLE, idle->delay,
                     leads ? LEADING_ROWS : OTHER_ROWS);
    g_string_append_c(output->text, '\n');
}

static void print_threads(struct output *output, const struct thread_list *threads)
{
    OWNED(table) table = thread_table_new(threads, output_limit(output, MOST_THREADS));
    if (!table->rows->len)
        return;
    g_free(table_text_write(table, table->rows->len, true, output));
    if (table->rows->len < threads->rows->len)
        style_print(output, STYLE_FAINT, "--threads shows all %u\n", threads->rows->len);
    g_string_append_c(output->text, '\n');
}

gboolean waits_overview_write(const struct query *query, struct output *output, GError **error)
{
    OWNED(wait_findings) findings = wait_findings_new(query->shown.recordings, error);
    OWNED(thread_list)
    threads = findings ? thread_list_new(query->shown.recordings, NULL, error) : NULL;
    if (!threads)
        return FALSE;
    g_autoptr(GPtrArray) deadlocks = deadlocks_find(threads);
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    bool is_idle = findings->order[0]->topic == TOPIC_IDLE;
    print_extent(output, findings);
    if (deadlocks->len || threads_are_stuck(threads, findings->is_busy)) {
        deadlocks_print(deadlocks, output);
        open_stacks_print_some(threads, output);
        g_string_append_c(output->text, '\n');
        print_held_up(output, findings, 0, shown);
    } else {
        if (is_idle)
            print_idle(output, findings, true);
        print_held_up(output, findings, is_idle ? 0 : MOST_LISTS, shown);
        if (!is_idle)
            print_idle(output, findings, false);
        print_threads(output, threads);
    }
    style_notes(output, findings->notes, true);
    site_list_advise(output, shown);
    return TRUE;
}

char *waits_overview_suggest(const GPtrArray *recordings)
{
    OWNED(wait_findings) findings = wait_findings_new(recordings, NULL);
    OWNED(thread_list) threads = thread_list_new(recordings, NULL, NULL);
    if (!findings || !threads || !findings->order[0]->profile)
        return NULL;
    g_autoptr(GPtrArray) deadlocks = deadlocks_find(threads);
    if (deadlocks->len || threads_are_stuck(threads, findings->is_busy))
        return g_strdup("--threads --format tree");
    const struct wait_finding *leader = findings->order[0];
    GString *options = g_string_new(NULL);
    g_string_printf(options, "--profile %s ", leader->profile);
    /* Idle waits share the profile, and would drown what leads. */
    const char *site = g_array_index(leader->sites, struct ranked_wait, 0).verdict.site->name;
    if (leader->subjects && findings->topics[TOPIC_IDLE].delay && strlen(site) <= LONGEST_FOCUS) {
        g_autofree char *pattern = g_regex_escape_string(site, -1);
        g_string_append(options, "--focus ");
        text_append_shell(options, pattern);
        g_string_append_c(options, ' ');
    }
    return g_string_free(g_string_append(options, "--format tree"), FALSE);
}
