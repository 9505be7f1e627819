#include "server/scrapes.h"

#include "base/clock.h"
#include "base/error.h"
#include "server/metrics.h"
#include "server/route.h"
#include "server/scrape_heap.h"

/* An answer is given again for so many times as long as it took to make, within these bounds. */
#define REST_FACTOR 10
#define SHORTEST_REST SECOND
#define LONGEST_REST (60 * SECOND)

struct answer {
    GString *body;
    int64_t expiry;
};

struct scrapes {
    /* Each is held while an answer is made, so whoever comes meanwhile gets that one. */
    GMutex metrics_lock, heap_lock;
    struct metrics *metrics;
    struct answer last_metrics;
    GHashTable *heaps; /* of struct answer, by path and process */
};

static void answer_free(void *item)
{
    g_string_free(((struct answer *)item)->body, TRUE);
    g_free(item);
}

struct scrapes *scrapes_new(void)
{
    struct scrapes *scrapes = g_new0(struct scrapes, 1);
    scrapes->metrics = metrics_new();
    scrapes->last_metrics.body = g_string_new(NULL);
    scrapes->heaps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, answer_free);
    return scrapes;
}

void scrapes_free(struct scrapes *scrapes)
{
    metrics_free(scrapes->metrics);
    g_string_free(scrapes->last_metrics.body, TRUE);
    g_hash_table_unref(scrapes->heaps);
    g_free(scrapes);
}

static int64_t expiry_of_work(int64_t start)
{
    int64_t now = clock_now();
    return now + CLAMP((now - start) * REST_FACTOR, SHORTEST_REST, LONGEST_REST);
}

static gboolean has_expired(void *key G_GNUC_UNUSED, void *answer, void *now)
{
    return ((const struct answer *)answer)->expiry <= *(const int64_t *)now;
}

static gboolean get_metrics(const struct request *request, struct reply *reply, GError **error)
{
    struct scrapes *scrapes = request->site->scrapes;
    if (!request_refuse_parameters(request, error))
        return FALSE;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scrapes->metrics_lock);
    struct answer *answer = &scrapes->last_metrics;
    int64_t start = clock_now();
    if (answer->expiry <= start) {
        metrics_survey(scrapes->metrics, g_string_truncate(answer->body, 0));
        answer->expiry = expiry_of_work(start);
    }
    reply->media_type = "text/plain; version=0.0.4; charset=utf-8";
    g_string_append_len(reply->output.text, answer->body->str, (gssize)answer->body->len);
    return TRUE;
}

/* Clients of Go programs may ask for a collection first, which means nothing here. */
static gboolean check_heap_parameters(const struct request *request, GError **error)
{
    OWNED(parameters) others = parameters_without(request->parameters, "process");
    OWNED(parameters) unknown = parameters_without(others, "gc");
    g_autoptr(GPtrArray) words = parameters_get_all(request->parameters, "process");
    if (words->len > 1 || (words->len && !*(const char *)words->pdata[0]))
        return fail(error, ERROR_USAGE, "'process' takes one pid or name");
    return request_refuse_parameters(&(struct request){.parameters = unknown}, error);
}

static gboolean get_heap(const struct request *request, struct reply *reply, GError **error)
{
    struct scrapes *scrapes = request->site->scrapes;
    if (!check_heap_parameters(request, error))
        return FALSE;
    const char *process = parameters_get(request->parameters, "process");
    const char *type = g_str_has_suffix(request->path, "/allocs") ? "alloc_space" : "inuse_space";
    g_autofree char *key = g_strjoin(" ", type, process, NULL);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scrapes->heap_lock);
    int64_t start = clock_now();
    g_hash_table_foreach_remove(scrapes->heaps, has_expired, &start);
    const struct answer *known = g_hash_table_lookup(scrapes->heaps, key);
    GString *text = reply->output.text;
    reply->media_type = "application/octet-stream";
    if (known) {
        g_string_append_len(text, known->body->str, (gssize)known->body->len);
        return TRUE;
    }
    if (!scrape_heap(process, type, &reply->output, error))
        return FALSE;
    struct answer made = {g_string_new_len(text->str, (gssize)text->len), expiry_of_work(start)};
    g_hash_table_insert(scrapes->heaps, g_steal_pointer(&key), g_memdup2(&made, sizeof made));
    return TRUE;
}

const struct route scrape_routes[] = {
    {"GET", "/metrics", get_metrics, BODY_NONE, 0},
    {"GET", "/debug/pprof/heap", get_heap, BODY_NONE, 0},
    {"GET", "/debug/pprof/allocs", get_heap, BODY_NONE, 0},
    {0},
};
