#include "heap/remote_reception.h"

#include "base/carried.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/library.h"
#include "heap/advice.h"
#include "wire/heap_events.h"

/* The copies for the timeline get at most this part of the link's time. */
#define REST_FACTOR 20

struct remote_reception {
    struct link *link;
    struct remote_images *images;
    GThread *listener, *pacer;
    int64_t round_trip; /* the pacer's, once that runs */

    GMutex lock; /* of the rest */
    GCond changed;
    bool has_started, has_ended;
};

struct opening {
    enum heap_obstacle obstacle;
    char text[PATH_MAX];
};

static bool take_opening(void *context, const struct piece *piece)
{
    struct opening *opening = context;
    struct cursor bytes = piece->bytes;
    opening->obstacle = piece->item;
    g_strlcpy(opening->text, cursor_string(&bytes), sizeof opening->text);
    return !bytes.failed;
}

static GByteArray *opening_body(int64_t sample_bytes, const char *command, GBytes *library)
{
    GByteArray *body = g_byte_array_new();
    body_add_number(body, (uint64_t)sample_bytes);
    body_add_string(body, command);
    g_autoptr(GPtrArray) variables = advice_variables();
    for (size_t i = 0; i < variables->len; i++)
        body_add_string(body, variables->pdata[i]);
    body_add_string(body, "");
    size_t size;
    const void *bytes = g_bytes_get_data(library, &size);
    g_autofree char *name = library_name(HEAP_LIBRARY_PREFIX, bytes, size);
    body_add_string(body, name);
    return g_byte_array_append(body, bytes, size);
}

static gboolean open_there(struct link *link, int64_t sample_bytes, const char *command,
                           struct recording *recording, GError **error)
{
    const struct machine_facts *facts = link_facts(link);
    if (facts->is_android)
        return fail(error, ERROR_FAILED,
                    "%s runs Android, where heap tracking does not work yet; 'proclens snapshot' "
                    "and 'proclens pages' do",
                    link_host(link));
    g_autoptr(GBytes) library = carried_heap_library(facts->architecture);
    if (!library)
        return fail(error, ERROR_FAILED, "this proclens has no heap library for %s, which %s is",
                    facts->architecture, link_host(link));
    g_autoptr(GByteArray) body = opening_body(sample_bytes, command, library);
    struct opening opening = {0};
    int cause = link_call(
        link, &(struct call){AGENT_HEAP_OPEN, body, 2 * sizeof opening, take_opening, &opening});
    if (cause)
        return link_check(link, error) && fail(error, ERROR_FAILED, "on %s: %s", link_host(link),
                                               *opening.text ? opening.text : g_strerror(cause));
    if (opening.obstacle)
        advice_note_obstacle(opening.obstacle, opening.text, recording);
    return TRUE;
}

struct remote_reception *remote_reception_new(struct machine *machine, struct remote_images *images,
                                              int64_t sample_bytes, const char *command,
                                              struct recording *recording, GError **error)
{
    if (!open_there(machine_link(machine), sample_bytes, command, recording, error))
        return NULL;
    struct remote_reception *reception = g_new0(struct remote_reception, 1);
    reception->link = machine_link(machine);
    reception->images = images;
    return reception;
}

void remote_reception_free(struct remote_reception *reception)
{
    g_cond_clear(&reception->changed);
    g_mutex_clear(&reception->lock);
    g_free(reception);
}

static void announce(struct remote_reception *reception, bool *flag)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reception->lock);
    *flag = true;
    g_cond_broadcast(&reception->changed);
}

static bool take_event(void *context, const struct piece *piece)
{
    struct remote_reception *reception = context;
    if (piece->part == HEAP_EVENT_STARTED)
        announce(reception, &reception->has_started);
    return remote_images_take(reception->images, piece);
}

static void *run_listener(void *context)
{
    struct remote_reception *reception = context;
    link_call(reception->link,
              &(struct call){AGENT_HEAP_EVENTS, NULL, UINT64_MAX, take_event, reception});
    remote_images_close(reception->images);
    announce(reception, &reception->has_ended);
    return NULL;
}

static bool take_wait(void *waited, const struct piece *piece)
{
    struct cursor bytes = piece->bytes;
    uint64_t time = cursor_uleb(&bytes);
    *(int64_t *)waited = (int64_t)MIN(time, INT64_MAX);
    return !bytes.failed;
}

/* False at the end. */
static bool rest(struct remote_reception *reception, int64_t time)
{
    int64_t until = g_get_monotonic_time() + time / 1000;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reception->lock);
    while (!reception->has_ended && g_cond_wait_until(&reception->changed, &reception->lock, until))
        continue;
    return !reception->has_ended;
}

/* What a call takes beyond the agent's wait and a round trip is the time that its bytes took. */
static void *run_pacer(void *context)
{
    struct remote_reception *reception = context;
    for (int64_t pause = 0; rest(reception, pause);) {
        int64_t began = clock_now(), waited = 0;
        if (link_call(reception->link,
                      &(struct call){AGENT_HEAP_SAMPLE, NULL, 64, take_wait, &waited}) != 0)
            break;
        int64_t elapsed = clock_now() - began, taken = elapsed - MIN(waited, elapsed);
        reception->round_trip = MIN(reception->round_trip, taken);
        pause = REST_FACTOR * (taken - reception->round_trip);
    }
    return NULL;
}

gboolean remote_reception_start(struct remote_reception *reception, GError **error)
{
    int64_t began = clock_now();
    if (!(reception->listener = g_thread_try_new("listener", run_listener, reception, error)))
        return FALSE;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reception->lock);
    while (!reception->has_started && !reception->has_ended)
        g_cond_wait(&reception->changed, &reception->lock);
    reception->round_trip = clock_now() - began;
    if (reception->has_ended)
        return link_check(reception->link, error) &&
               fail(error, ERROR_FAILED, "on %s: cannot start a thread",
                    link_host(reception->link));
    return (reception->pacer = g_thread_try_new("pacer", run_pacer, reception, error)) != NULL;
}

void remote_reception_stop(struct remote_reception *reception)
{
    if (!reception->listener)
        return;
    link_call(reception->link, &(struct call){.request = AGENT_HEAP_STOP});
    g_clear_pointer(&reception->listener, g_thread_join);
    g_clear_pointer(&reception->pacer, g_thread_join);
}
