#include "view/waits/subjects.h"

#include <string.h>

static char *identify(const struct wait_verdict *verdict)
{
    if (verdict->topic != TOPIC_LOCK)
        return g_strconcat(verdict->call, verdict->cause, NULL);
    bool has_name = *verdict->cause != '[' || strchr(verdict->cause, ' ');
    return g_strconcat(verdict->cause, has_name ? "" : verdict->site->label, NULL);
}

static void subject_free(void *item)
{
    struct ranked_subject *subject = item;
    g_array_unref(subject->waiters);
    g_array_unref(subject->holders);
    g_free(subject);
}

static int compare_subjects(const void *first, const void *second)
{
    int64_t a = (*(struct ranked_subject *const *)first)->sum.delay;
    int64_t b = (*(struct ranked_subject *const *)second)->sum.delay;
    return (a < b) - (a > b);
}

/* In a list of sites, only the place tells rows apart. */
static void add_site(GArray *sites, struct ranked_wait wait)
{
    wait.verdict = (struct wait_verdict){.site = wait.verdict.site, .cause = ""};
    g_array_append_val(sites, wait);
}

static void add_holder(GHashTable *by_identity, const struct view *handover, uint32_t leaf)
{
    const struct view_frame *frames[WAIT_DEEPEST_READ];
    size_t start = G_N_ELEMENTS(frames);
    uint32_t node = leaf;
    for (; node && start; node = handover->nodes[node].parent) {
        const struct view_frame *frame = view_frame_of(handover, node);
        if (frame->kind == FRAME_LABEL && g_str_equal(frame->name, LABEL_ENDED_BY))
            break;
        frames[--start] = frame;
    }
    if (!start || node == leaf || !handover->nodes[node].parent)
        return;
    struct wait_verdict wait =
        wait_path_read(handover, handover->nodes[node].parent, native_stack_read, false);
    g_autofree char *identity = identify(&wait);
    struct ranked_subject *subject = g_hash_table_lookup(by_identity, identity);
    struct wait_stack waker = {"waker", frames + start, G_N_ELEMENTS(frames) - start, false};
    /* A wait that timed out had no holder to end it. */
    if (subject && wait.topic == TOPIC_LOCK && !g_str_has_prefix(frames[start]->name, "[timer"))
        add_site(subject->holders,
                 (struct ranked_wait){native_stack_read(&waker), handover->metrics[0].self[leaf],
                                      METRIC_UNKNOWN, waker.profile});
}

GPtrArray *ranked_subjects_new(const GArray *sites, const struct view *handover)
{
    GPtrArray *subjects = g_ptr_array_new_with_free_func(subject_free);
    g_autoptr(GHashTable) by_identity =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < sites->len; i++) {
        const struct ranked_wait *site = &g_array_index(sites, struct ranked_wait, i);
        g_autofree char *identity = identify(&site->verdict);
        struct ranked_subject *subject = g_hash_table_lookup(by_identity, identity);
        if (!subject) {
            subject = g_new(struct ranked_subject, 1);
            *subject = (struct ranked_subject){{.verdict = site->verdict, .profile = site->profile},
                                               g_array_new(FALSE, FALSE, sizeof *site),
                                               g_array_new(FALSE, FALSE, sizeof *site)};
            g_ptr_array_add(subjects, subject);
            g_hash_table_insert(by_identity, g_steal_pointer(&identity), subject);
        }
        subject->sum.delay = metric_add(subject->sum.delay, site->delay);
        subject->sum.count = metric_add(subject->sum.count, site->count);
        add_site(subject->waiters, *site);
    }
    for (uint32_t node = 1; handover && sites->len && node < handover->node_count; node++)
        if (handover->metrics[0].self[node] > 0)
            add_holder(by_identity, handover, node);
    for (size_t i = 0; i < subjects->len; i++) {
        const struct ranked_subject *subject = subjects->pdata[i];
        ranked_waits_sort(subject->waiters);
        ranked_waits_sort(subject->holders);
    }
    g_ptr_array_sort(subjects, compare_subjects);
    return subjects;
}
