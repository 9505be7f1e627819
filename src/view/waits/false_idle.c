#include "view/waits/false_idle.h"

#include <string.h>

#include "view/waits/subjects.h"

enum {
    /* A lock explains a sleep only if the waits for it come to this part of that sleep. */
    TELLING_PART = 10
};

struct evidence {
    GHashTable *locks;     /* labels, by what follows their first word: the variable's name */
    GHashTable *functions; /* the largest struct ranked_wait among waiters and holders, by name */
};

static const char *variable_of(const char *cause)
{
    return (*cause == '[' ? strchr(cause, ' ') : NULL) ?: "";
}

static void add_functions(GHashTable *functions, const GArray *sites)
{
    for (size_t i = 0; i < sites->len; i++) {
        struct ranked_wait *site = &g_array_index(sites, struct ranked_wait, i);
        const struct ranked_wait *known = g_hash_table_lookup(functions, site->verdict.site->name);
        if (!known || known->delay < site->delay)
            g_hash_table_insert(functions, (void *)site->verdict.site->name, site);
    }
}

static void correct(struct ranked_wait *wait, const struct evidence *evidence)
{
    struct wait_verdict *verdict = &wait->verdict;
    const char *lock = g_hash_table_lookup(evidence->locks, variable_of(verdict->cause));
    const struct ranked_wait *user = g_hash_table_lookup(evidence->functions, verdict->site->name);
    if (lock) {
        /* A lock that is built on a condition, and that other stacks show to be one. */
        verdict->topic = TOPIC_LOCK;
        verdict->cause = lock;
    } else if (user && strstr(verdict->call, "sleep") && user->delay > wait->delay / TELLING_PART) {
        /* Most likely it sleeps with the lock held. */
        verdict->topic = TOPIC_SLEEP;
    } else {
        return;
    }
    verdict->purpose = WAIT_HELD_UP;
}

static GPtrArray *rank_locks(const GPtrArray *rankings, const struct view *handover)
{
    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(struct ranked_wait));
    for (size_t i = 0; i < rankings->len; i++) {
        const GArray *list = ((const struct wait_ranking *)rankings->pdata[i])->list;
        for (size_t j = 0; j < list->len; j++)
            if (g_array_index(list, struct ranked_wait, j).verdict.topic == TOPIC_LOCK)
                g_array_append_val(sites, g_array_index(list, struct ranked_wait, j));
    }
    ranked_waits_sort(sites);
    return ranked_subjects_new(sites, handover);
}

void false_idle_correct(const GPtrArray *rankings, const struct view *handover)
{
    g_autoptr(GPtrArray) subjects = rank_locks(rankings, handover);
    g_autoptr(GHashTable) locks = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) functions = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < subjects->len; i++) {
        const struct ranked_subject *subject = subjects->pdata[i];
        const char *cause = subject->sum.verdict.cause;
        if (*variable_of(cause))
            g_hash_table_insert(locks, (void *)variable_of(cause), (void *)cause);
        add_functions(functions, subject->waiters);
        add_functions(functions, subject->holders);
    }
    for (size_t i = 0; i < rankings->len; i++) {
        const GArray *list = ((const struct wait_ranking *)rankings->pdata[i])->list;
        for (size_t j = 0; j < list->len; j++) {
            struct ranked_wait *wait = &g_array_index(list, struct ranked_wait, j);
            if (wait->verdict.purpose != WAIT_HELD_UP)
                correct(wait, &(struct evidence){locks, functions});
        }
    }
}
