#include "server/shelf_cache.h"

#include "recording/file.h"
#include "server/shelf_folder.h"

#define MOST_OPEN 6
#define MOST_BYTES ((int64_t)1 << 30)
/* A recording and its base stay, however large they are. */
#define FEWEST_OPEN 2

/* It counts its references. */
struct opened {
    char *path;
    struct stat status;
    GMutex reading;
    struct subject *subject; /* NULL until a read succeeds */
};

struct shelf_cache {
    GMutex lock;
    GQueue recent; /* of struct opened, the latest first */
};

static void free_recording(void *recording)
{
    recording_free(recording);
}

struct subject *subject_of_recording(struct recording *recording)
{
    g_autoptr(GPtrArray) recordings = g_ptr_array_new_with_free_func(free_recording);
    g_ptr_array_add(recordings, recording);
    return subject_new(recordings);
}

static void opened_clear(void *pointer)
{
    struct opened *opened = pointer;
    g_free(opened->path);
    g_mutex_clear(&opened->reading);
    g_clear_pointer(&opened->subject, subject_free);
}

static void opened_release(void *opened)
{
    if (opened)
        g_atomic_rc_box_release_full(opened, opened_clear);
}

struct shelf_cache *shelf_cache_new(void)
{
    struct shelf_cache *cache = g_new0(struct shelf_cache, 1);
    g_mutex_init(&cache->lock);
    return cache;
}

void shelf_cache_free(struct shelf_cache *cache)
{
    g_queue_clear_full(&cache->recent, opened_release);
    g_mutex_clear(&cache->lock);
    g_free(cache);
}

static struct opened *take_out(struct shelf_cache *cache, const char *path)
{
    for (GList *link = cache->recent.head; link; link = link->next) {
        struct opened *opened = link->data;
        if (g_str_equal(opened->path, path)) {
            g_queue_delete_link(&cache->recent, link);
            return opened;
        }
    }
    return NULL;
}

static void trim(struct shelf_cache *cache)
{
    size_t kept = 0;
    int64_t bytes = 0;
    for (GList *link = cache->recent.head; link && kept < MOST_OPEN; link = link->next, kept++)
        if ((bytes += ((struct opened *)link->data)->status.st_size) > MOST_BYTES &&
            kept >= FEWEST_OPEN)
            break;
    while (cache->recent.length > kept)
        opened_release(g_queue_pop_tail(&cache->recent));
}

static struct opened *find_or_add(struct shelf_cache *cache, const char *path,
                                  const struct stat *status)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    struct opened *opened = take_out(cache, path);
    if (!opened || !shelf_is_unchanged(&opened->status, status)) {
        opened_release(opened);
        opened = g_atomic_rc_box_new0(struct opened);
        *opened = (struct opened){.path = g_strdup(path), .status = *status};
        g_mutex_init(&opened->reading);
    }
    g_queue_push_head(&cache->recent, g_atomic_rc_box_acquire(opened));
    trim(cache);
    return opened;
}

struct subject *shelf_cache_open(struct shelf_cache *cache, const char *path,
                                 const struct stat *status, GError **error)
{
    struct opened *opened = find_or_add(cache, path, status);
    g_mutex_lock(&opened->reading);
    struct recording *recording = opened->subject ? NULL : recording_read(path, error);
    if (recording)
        opened->subject = subject_of_recording(recording);
    struct subject *subject = opened->subject ? subject_ref(opened->subject) : NULL;
    g_mutex_unlock(&opened->reading);
    opened_release(opened);
    return subject;
}

void shelf_cache_forget(struct shelf_cache *cache, const char *path)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    opened_release(take_out(cache, path));
}
