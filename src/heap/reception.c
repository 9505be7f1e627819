#include "heap/reception.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"
#include "heap/advice.h"
#include "heap/attach/library_image.h"
#include "probe/greeter.h"
#include "probe/library_place.h"

struct reception {
    struct greeter greeter;
    char *library;
    struct binaries *binaries;
    GAsyncQueue *ended;
    int64_t origin;
    bool finds_leaks;
};

static int64_t time_now(const struct reception *reception)
{
    return reception->origin ? clock_now() - reception->origin : 0;
}

static void *begin_image(void *context, int pid, int state_fd, const void *earlier)
{
    int64_t now = time_now(context);
    struct heap_image *image = heap_image_of(pid, state_fd);
    if (image)
        heap_image_begin(image, earlier, clock_now() - time_now(context), now);
    return image;
}

static void end_image(void *context, void *image)
{
    struct reception *reception = context;
    ((struct heap_image *)image)->about.ended = time_now(reception);
    g_async_queue_push(reception->ended, image);
}

static void queue_scan(void *context, void *image)
{
    g_atomic_int_inc(&((struct heap_image *)image)->scans_due);
    g_async_queue_push(((struct reception *)context)->ended, image);
}

static void answer(void *context, void *image)
{
    struct reception *reception = context;
    binaries_admit(reception->binaries, image);
    struct heap_ending *ending = &((struct heap_image *)image)->head->ending;
    if (!reception->finds_leaks)
        return;
    __atomic_add_fetch(&ending->heard, 1, __ATOMIC_RELEASE);
    if (__sync_bool_compare_and_swap(&ending->step, HEAP_SCAN_ASKED, HEAP_SCAN_QUEUED))
        queue_scan(reception, image);
}

static int64_t take_samples(void *context)
{
    struct reception *reception = context;
    int64_t soonest = INT64_MAX;
    for (const struct guest *guest = reception->greeter.running; guest; guest = guest->next) {
        struct heap_image *image = guest->image;
        int64_t now = time_now(reception);
        if (sampler_next_time(image->sampler) <= now)
            sampler_take(image->sampler, image->state_fd, now);
        soonest = MIN(soonest, sampler_next_time(image->sampler));
    }
    return soonest - time_now(reception);
}

struct reception *reception_new(int64_t sample_bytes, struct binaries *binaries, GAsyncQueue *ended,
                                GError **error)
{
    static const struct greeter_hooks hooks = {begin_image, end_image, answer, take_samples};
    const struct library_image *image = library_image();
    struct complaint complaint;
    char *library = library_place(image->name, image->bytes, image->size, &complaint);
    if (library) {
        struct reception *reception = g_new(struct reception, 1);
        *reception = (struct reception){
            .greeter = {.hooks = &hooks, .context = reception, .sample_bytes = sample_bytes},
            .library = library,
            .binaries = binaries,
            .ended = ended,
        };
        if (greeter_open(&reception->greeter, library, &complaint))
            return reception;
        reception_free(reception);
    }
    fail(error, ERROR_FAILED, "%s", complaint.text);
    return NULL;
}

void reception_free(struct reception *reception)
{
    greeter_close(&reception->greeter);
    g_free(reception->library);
    g_free(reception);
}

char **reception_environment(const struct reception *reception, const char *command,
                             struct recording *recording)
{
    enum heap_obstacle obstacle;
    char path[PATH_MAX];
    char **environment =
        greeter_environment(&reception->greeter, reception->library, command, &obstacle, path);
    if (obstacle)
        advice_note_obstacle(obstacle, path, recording);
    return environment;
}

const char *reception_address(const struct reception *reception)
{
    return reception->greeter.door.address;
}

bool reception_admit(struct reception *reception, int pid, int connection)
{
    return greeter_admit(&reception->greeter, pid, connection);
}

void reception_find_leaks(struct reception *reception)
{
    reception->greeter.session->finds_leaks = reception->finds_leaks = true;
}

void reception_scan_running(struct reception *reception)
{
    greeter_visit(&reception->greeter, queue_scan, reception);
}

gboolean reception_start(struct reception *reception, int64_t origin, GError **error)
{
    reception->origin = origin;
    errno = greeter_start(&reception->greeter);
    return !errno || fail_errno(error, "cannot start a thread");
}

static void add_image(void *list, void *image)
{
    g_ptr_array_add(list, image);
}

GPtrArray *reception_running(struct reception *reception)
{
    GPtrArray *list = g_ptr_array_new();
    greeter_visit(&reception->greeter, add_image, list);
    return list;
}

static void add_pid(void *pids, void *image)
{
    g_array_append_vals(pids, &((struct heap_image *)image)->about.pid, 1);
}

GArray *reception_running_pids(struct reception *reception)
{
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(int));
    greeter_visit(&reception->greeter, add_pid, pids);
    return pids;
}

bool reception_owns_session(const struct reception *reception, const struct mapping *session)
{
    struct stat status;
    return fstat(reception->greeter.session_fd, &status) == 0 && status.st_ino == session->inode;
}

void reception_stop(struct reception *reception)
{
    greeter_stop(&reception->greeter);
}

void reception_add_notes(const struct reception *reception, struct recording *recording)
{
    advice_note_untracked(reception->greeter.session, reception->greeter.gave_up, recording);
}
