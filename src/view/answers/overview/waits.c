/* The overviews of `waits`, and of a Go trace. */
#include "view/answers/overview/digest.h"
#include "view/catalogue.h"
#include "view/waits/findings.h"
#include "view/waits/goroutine_table.h"
#include "view/waits/hang_text.h"
#include "view/waits/site_text.h"
#include "view/waits/summary.h"

enum {
    MOST_PARTIES = 2,
    MOST_NAMES = 3,
    MOST_STACKS = 12,
};

static void begin_waits(struct digest *digest, const char *title, const char *meaning,
                        const char *profile, int64_t delay, bool is_counted)
{
    g_autofree char *remark = g_strdup_printf("%s %s", wait_time_text(delay).text, meaning);
    const char *counted = g_strcmp0(profile, "cpu") == 0 ? "samples" : "waits";
    digest_begin(digest,
                 &(struct digest_section){
                     title, remark, .view = "flame", .profile = profile, .whole = delay,
                     .columns = {{.heading = "time", .unit = UNIT_NANOSECONDS},
                                 {.heading = is_counted ? counted : NULL, .unit = UNIT_COUNT}}});
}

static void add_sites(struct digest *digest, const GArray *sites, enum wait_purpose purpose,
                      int64_t whole)
{
    for (size_t i = 0, added = 0; i < sites->len && added < DIGEST_ROWS; i++) {
        const struct ranked_wait *site = &g_array_index(sites, struct ranked_wait, i);
        if (site->verdict.purpose != purpose)
            continue;
        if (added++ && site->delay < whole / WAIT_SMALLEST_PART)
            break;
        digest_add(digest, &(struct digest_row){.frame = site->verdict.site,
                                                .detail = site->verdict.cause,
                                                .values = {site->delay, site->count},
                                                .profile = site->profile});
    }
}

static void add_parties(struct digest *digest, const char *lead, const GArray *sites)
{
    for (size_t i = 0; i < MIN(sites->len, MOST_PARTIES); i++) {
        const struct ranked_wait *site = &g_array_index(sites, struct ranked_wait, i);
        digest_add(digest, &(struct digest_row){lead, site->verdict.site, .depth = 1,
                                                .values = {site->delay, site->count},
                                                .profile = site->profile});
    }
}

static void add_subjects(struct digest *digest, const struct wait_finding *finding)
{
    for (size_t i = 0; i < MIN(finding->subjects->len, DIGEST_ROWS); i++) {
        const struct ranked_subject *subject = finding->subjects->pdata[i];
        const struct ranked_wait *sum = &subject->sum;
        if (i && sum->delay < finding->delay / WAIT_SMALLEST_PART)
            break;
        g_autoptr(GString) name = g_string_new(NULL);
        wait_append_subject(name, &sum->verdict);
        g_autofree char *mean =
            sum->count > 0
                ? g_strconcat(wait_time_text(sum->delay / sum->count).text, " each", NULL)
                : NULL;
        digest_add(digest,
                   &(struct digest_row){.name = name->str,
                                        .detail = mean,
                                        .values = {sum->delay, sum->count},
                                        .focus = *sum->verdict.cause ? sum->verdict.cause
                                                                     : sum->verdict.site->name,
                                        .profile = sum->profile});
        add_parties(digest, finding->topic == TOPIC_LOCK ? "wanted in " : "in ", subject->waiters);
        add_parties(digest, "held by ", subject->holders);
    }
}

static void add_finding(struct digest *digest, const struct wait_findings *findings,
                        const struct wait_finding *finding)
{
    const struct wait_heading *heading = &wait_headings[finding->topic];
    bool is_idle = finding->topic == TOPIC_IDLE;
    if (!is_idle && !heading->label)
        return;
    const char *idle = finding == findings->order[0] ? "Mostly idle" : "Idle, set apart";
    begin_waits(digest, is_idle ? idle : heading->label,
                is_idle ? "awaiting work" : heading->meaning, finding->profile, finding->delay,
                findings->is_exact);
    if (finding->subjects)
        add_subjects(digest, finding);
    else
        add_sites(digest, finding->sites, is_idle ? WAIT_IDLE : WAIT_HELD_UP, finding->delay);
}

static void add_deadlock(struct digest *digest, const struct deadlock *deadlock)
{
    g_autofree char *remark = deadlock_describe(deadlock);
    digest_begin(digest, &(struct digest_section){
                             "Deadlock", remark, true, "threads",
                             .columns = {{.heading = "waited", .unit = UNIT_NANOSECONDS}}});
    for (size_t i = 0; i < deadlock->threads->len; i++) {
        const struct thread_row *row = deadlock->threads->pdata[i];
        g_autoptr(GString) lead = g_string_new(NULL);
        g_autoptr(GString) want = g_string_new(NULL);
        deadlock_describe_link(row, lead, want);
        digest_add(digest,
                   &(struct digest_row){g_string_append(lead, " in ")->str,
                                        row->stack->verdict.site, .detail = want->str,
                                        .values = {row->life->waited}, .thread = row->life->tid});
    }
}

static void add_hang(struct digest *digest, const struct thread_list *threads, bool is_busy)
{
    g_autoptr(GPtrArray) deadlocks = deadlocks_find(threads);
    for (size_t i = 0; i < MIN(deadlocks->len, DIGEST_ROWS); i++)
        add_deadlock(digest, deadlocks->pdata[i]);
    if (!deadlocks->len && !threads_are_stuck(threads, is_busy))
        return;
    digest_begin(digest,
                 &(struct digest_section){"Where the threads stood at the end", .view = "threads"});
    for (size_t i = 0; i < MIN(threads->stacks->len, MOST_STACKS); i++) {
        const struct open_stack *stack = threads->stacks->pdata[i];
        const struct thread_row *first = stack->threads->pdata[0];
        g_autoptr(GString) who = g_string_new(NULL);
        g_autofree char *lead =
            g_strconcat(open_stack_describe(stack, MOST_NAMES, who), " in ", NULL);
        digest_add(digest, &(struct digest_row){lead, stack->verdict.site, .detail = who->str,
                                                .thread = first->life->tid});
    }
}

gboolean waits_digest(struct digest *digest, const struct query *query, GError **error)
{
    OWNED(wait_findings) findings = wait_findings_new(query->shown.recordings, error);
    OWNED(thread_list)
    threads = findings ? thread_list_new(query->shown.recordings, NULL, error) : NULL;
    if (!threads)
        return FALSE;
    if (!recording_is_merge(query->shown.recordings->pdata[0])) {
        digest_add_figure(digest, UNIT_COUNT, findings->threads,
                          findings->threads == 1 ? "thread" : "threads");
        digest_add_figure(digest, UNIT_NANOSECONDS, findings->running, "on a CPU");
    }
    add_hang(digest, threads, findings->is_busy);
    g_autoptr(GString) small = g_string_new(NULL);
    for (size_t i = 0; i < TOPIC_COUNT; i++) {
        const struct wait_finding *finding = findings->order[i];
        const char *brief = finding->topic == TOPIC_PARENT ? "for threads or children"
                                                           : wait_headings[finding->topic].brief;
        bool has_figure = brief && finding->delay && finding->topic != TOPIC_RUNNING;
        if (brief && wait_finding_is_small(findings, finding)) {
            if (has_figure)
                g_string_append_printf(small, "%s%s %s", small->len ? ", " : "", brief,
                                       wait_time_text(finding->delay).text);
            continue;
        }
        if (has_figure)
            digest_add_figure(digest, UNIT_NANOSECONDS, finding->delay, brief);
        add_finding(digest, findings, finding);
    }
    digest_add_remark(digest, "Smaller", small->len ? small->str : NULL);
    digest_add_remark(digest, findings->is_exact ? "Exact" : "Sampled",
                      "waits that overlap add up");
    digest_advise(digest);
    return TRUE;
}

gboolean go_digest(struct digest *digest, const struct query *query, GError **error)
{
    const GPtrArray *recordings = query->shown.recordings;
    OWNED(wait_summary) summary = wait_summary_new(recordings, go_stack_read, error);
    if (!summary)
        return FALSE;
    int64_t duration, idle, runtime;
    if (!recording_is_merge(recordings->pdata[0]))
        digest_add_figure(digest, UNIT_COUNT, goroutines_count(recordings, &duration),
                          "goroutines");
    for (size_t i = 0; i < summary->sections->len; i++) {
        const struct wait_section *section =
            &g_array_index(summary->sections, struct wait_section, i);
        const char *profile = section->kind->profile;
        int64_t delay = section->sites->delays[WAIT_HELD_UP];
        if (delay <= wait_summary_most_small(summary))
            continue;
        digest_add_figure(digest, UNIT_NANOSECONDS, delay, profile);
        begin_waits(digest, profile, section->kind->meaning, profile, delay, true);
        add_sites(digest, section->sites->list, WAIT_HELD_UP, delay);
    }
    g_autofree char *small = wait_summary_describe_small(summary);
    digest_add_remark(digest, "Smaller", small);
    g_autoptr(GArray) sites = wait_summary_merge(summary, &idle, &runtime);
    begin_waits(digest, "Idle, not counted above", "awaiting work", NULL, idle, true);
    add_sites(digest, sites, WAIT_IDLE, idle);
    g_autofree char *remark = g_strdup_printf("waits that overlap add up. The runtime's own "
                                              "goroutines, which are left out, waited for %s",
                                              wait_time_text(runtime).text);
    digest_add_remark(digest, "Go trace", remark);
    return TRUE;
}
