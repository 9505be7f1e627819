#include "view/waits/findings.h"

#include <stdlib.h>

#include "profile/roles.h"
#include "view/waits/false_idle.h"

const struct wait_heading wait_headings[TOPIC_COUNT] = {
    [TOPIC_LOCK] = {"Locks", "waiting for them", "locks"},
    [TOPIC_IO] = {"I/O", "on files, sockets and pipes", "I/O"},
    [TOPIC_NO_CPU] = {"No CPU", "ready to run, but not running", "no CPU"},
    [TOPIC_SLEEP] = {"Sleep", "asleep", "sleep"},
    [TOPIC_OTHER] = {"Other waits", "blocked", "other waits"},
    [TOPIC_RUNNING] = {"Running", "on a CPU, by samples", "running"},
};

static const char *const profiles[] = {"block", "io", "sleep", "sched", "partial", "cpu", NULL};

/*
 * A topic's delay counts for this part of itself in the order. A lock or a slow file is a fault
 * that can be mended; some lack of CPU comes with any load, and sleeping and running are meant.
 */
static const int discounts[TOPIC_COUNT] = {
    [TOPIC_LOCK] = 1,  [TOPIC_IO] = 1,    [TOPIC_NO_CPU] = 2,
    [TOPIC_SLEEP] = 3, [TOPIC_OTHER] = 3, [TOPIC_RUNNING] = 10,
};

enum {
    /* Idle waits lead if nothing else took this part of the recording. */
    QUIET_PART = 20,
    BUSY_PART = 10,
};

static void add_extent(struct wait_findings *findings, const struct recording *recording)
{
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) tids = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < recording->thread_lives->len; i++) {
        const struct thread_life *life =
            &g_array_index(recording->thread_lives, struct thread_life, i);
        int pid = g_array_index(recording->images, struct image, life->image).pid;
        findings->has_more_processes |= !pid;
        findings->processes += (size_t)g_hash_table_add(pids, GINT_TO_POINTER(pid));
        /* A thread that called exec has a life in each image. */
        if (!life->tid || g_hash_table_add(tids, GINT_TO_POINTER(life->tid)))
            findings->threads = metric_add(findings->threads, life->count);
        findings->running = metric_add(findings->running, life->times[ACTIVITY_RUNNING]);
    }
    findings->duration = metric_add(findings->duration, recording->duration);
}

static const struct wait_ranking *add_ranking(struct wait_findings *findings,
                                              const GPtrArray *recordings, const char *profile,
                                              wait_stack_reader *read, GError **error)
{
    struct wait_ranking *ranking = wait_ranking_new(recordings, profile, read, error);
    if (ranking)
        g_ptr_array_add(findings->rankings, ranking);
    return ranking;
}

static bool is_partial(const struct wait_ranking *ranking)
{
    return g_str_equal(ranking->query.profile, "partial");
}

static bool is_busy(const struct wait_findings *findings)
{
    int64_t time = findings->running;
    for (size_t i = 0; i < findings->rankings->len; i++) {
        const struct wait_ranking *ranking = findings->rankings->pdata[i];
        for (size_t j = 0; !is_partial(ranking) && j < ranking->list->len; j++) {
            const struct ranked_wait *site = &g_array_index(ranking->list, struct ranked_wait, j);
            if (site->verdict.topic == TOPIC_LOCK || site->verdict.topic == TOPIC_IO)
                time = metric_add(time, site->delay);
        }
    }
    return time > findings->duration / BUSY_PART;
}

/* A busy program does not depend on a pipe from which nothing comes, such as its own stdin. */
static void set_silent_pipes_apart(const struct wait_ranking *partial)
{
    static const char *const pipes[] = {"[pipe", "[unix", NULL};
    for (size_t i = 0; i < partial->list->len; i++) {
        struct wait_verdict *verdict = &g_array_index(partial->list, struct ranked_wait, i).verdict;
        if (verdict->topic == TOPIC_IO && has_any_prefix(verdict->cause, pipes) &&
            wait_call_reads(verdict->call)) {
            verdict->topic = TOPIC_IDLE;
            verdict->purpose = WAIT_IDLE;
        }
    }
}

/* `largest` has, for each topic, the most that one profile gave it so far. */
static void add_sites(struct wait_findings *findings, const struct wait_ranking *ranking,
                      int64_t *largest)
{
    int64_t delays[TOPIC_COUNT] = {0};
    for (size_t i = 0; i < ranking->list->len; i++) {
        const struct ranked_wait *site = &g_array_index(ranking->list, struct ranked_wait, i);
        struct wait_finding *finding = &findings->topics[site->verdict.topic];
        if (site->delay <= 0)
            continue;
        g_array_append_vals(finding->sites, site, 1);
        finding->delay = metric_add(finding->delay, site->delay);
        finding->count = metric_add(finding->count, site->count);
        delays[finding->topic] = metric_add(delays[finding->topic], site->delay);
        if (delays[finding->topic] > largest[finding->topic]) {
            largest[finding->topic] = delays[finding->topic];
            finding->profile = ranking->query.profile;
        }
    }
}

/* Those of the first `count` rankings. */
static void gather_notes(struct wait_findings *findings, size_t count)
{
    g_autoptr(GHashTable) texts = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < count; i++) {
        const GArray *notes = ((struct wait_ranking *)findings->rankings->pdata[i])->view->notes;
        for (size_t j = 0; j < notes->len; j++)
            if (g_hash_table_add(texts, g_array_index(notes, struct view_note, j).text))
                g_array_append_val(findings->notes, g_array_index(notes, struct view_note, j));
    }
}

static int64_t weigh(const struct wait_finding *finding, bool is_quiet)
{
    if (discounts[finding->topic])
        return finding->delay / discounts[finding->topic];
    if (finding->topic == TOPIC_PARENT)
        return -2;
    return is_quiet && finding->delay ? INT64_MAX : -1;
}

static int compare_findings(const void *first, const void *second, void *is_quiet)
{
    const struct wait_finding *a = *(struct wait_finding *const *)first;
    const struct wait_finding *b = *(struct wait_finding *const *)second;
    int64_t a_weight = weigh(a, *(bool *)is_quiet), b_weight = weigh(b, *(bool *)is_quiet);
    return (a_weight < b_weight) - (a_weight > b_weight) ?: (int)a->topic - (int)b->topic;
}

static void rank(struct wait_findings *findings, const struct view *handover)
{
    int64_t least = MIN(findings->duration / QUIET_PART, findings->topics[TOPIC_IDLE].delay);
    bool is_quiet = true;
    for (enum wait_topic topic = 0; topic < TOPIC_COUNT; topic++) {
        struct wait_finding *finding = &findings->topics[topic];
        ranked_waits_sort(finding->sites);
        if (topic == TOPIC_LOCK || topic == TOPIC_IO)
            finding->subjects =
                ranked_subjects_new(finding->sites, topic == TOPIC_LOCK ? handover : NULL);
        is_quiet &= weigh(finding, false) < least;
        findings->order[topic] = finding;
    }
    qsort_r(findings->order, TOPIC_COUNT, sizeof(void *), compare_findings, &is_quiet);
}

struct wait_findings *wait_findings_new(const GPtrArray *recordings, GError **error)
{
    OWNED(wait_findings) findings = g_new0(struct wait_findings, 1);
    findings->notes = g_array_new(FALSE, FALSE, sizeof(struct view_note));
    findings->rankings = g_ptr_array_new_with_free_func((GDestroyNotify)wait_ranking_free);
    for (enum wait_topic topic = 0; topic < TOPIC_COUNT; topic++)
        findings->topics[topic] = (struct wait_finding){
            topic, .sites = g_array_new(FALSE, FALSE, sizeof(struct ranked_wait))};
    for (size_t i = 0; i < recordings->len; i++)
        add_extent(findings, recordings->pdata[i]);
    for (const char *const *profile = profiles; *profile; profile++)
        if (!add_ranking(findings, recordings, *profile, native_stack_read, error))
            return NULL;
    const struct wait_ranking *handover =
        add_ranking(findings, recordings, "handover", NULL, error);
    if (!handover)
        return NULL;
    false_idle_correct(findings->rankings, handover->view);
    int64_t largest[TOPIC_COUNT] = {0};
    findings->is_busy = is_busy(findings);
    for (size_t i = 0; i < findings->rankings->len; i++) {
        const struct wait_ranking *ranking = findings->rankings->pdata[i];
        if (findings->is_busy && is_partial(ranking))
            set_silent_pipes_apart(ranking);
        add_sites(findings, ranking, largest);
    }
    findings->is_exact = handover->view->metrics[0].total[0] != METRIC_UNKNOWN;
    gather_notes(findings, findings->rankings->len - !findings->is_exact);
    rank(findings, handover->view);
    return g_steal_pointer(&findings);
}

void wait_findings_free(struct wait_findings *findings)
{
    for (size_t i = 0; i < TOPIC_COUNT; i++) {
        g_array_unref(findings->topics[i].sites);
        g_clear_pointer(&findings->topics[i].subjects, g_ptr_array_unref);
    }
    g_array_unref(findings->notes);
    g_ptr_array_unref(findings->rankings);
    g_free(findings);
}
