#include "heap/reception.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "heap/advice.h"
#include "heap/door.h"

struct reception {
    struct door door;
    int session_fd, events_fd, stop_fd;
    struct heap_session *session;
    uint64_t capacity, sample_bytes;
    struct binaries *binaries;
    GAsyncQueue *ended;
    int64_t origin;
    GThread *greeter, *answerer;
    gint stopping, shows_life;
    struct robust_list_head robust_head;
    struct robust_list robust_entry;
    unsigned gave_up;
    bool finds_leaks;
    GHashTable *connections; /* the descriptors that have not said hello yet */

    GMutex lock;         /* for changes to `running`, and for reading it from other threads */
    GHashTable *running; /* of struct heap_image, by pid */
};

/* An event is its kind and, in the low half, a descriptor or a pid. */
enum event_kind {
    EVENT_STOP,
    EVENT_KNOCK,
    EVENT_HELLO,
    EVENT_EXIT
};

static bool watch(const struct reception *reception, int fd, enum event_kind kind, int number)
{
    struct epoll_event event = {EPOLLIN, {.u64 = (uint64_t)kind << 32 | (uint32_t)number}};
    return epoll_ctl(reception->events_fd, EPOLL_CTL_ADD, fd, &event) == 0;
}

static void close_connection(void *fd)
{
    close(GPOINTER_TO_INT(fd));
}

static gboolean set_up(struct reception *reception, const char *folder, GError **error)
{
    if (!door_open(&reception->door, folder, error) ||
        !(reception->capacity = heap_image_capacity(error)))
        return FALSE;
    reception->session_fd = sealed_file_new(HEAP_SESSION_NAME, sizeof *reception->session);
    reception->session = mmap(NULL, sizeof *reception->session, PROT_READ | PROT_WRITE, MAP_SHARED,
                              reception->session_fd, 0);
    reception->events_fd = epoll_create1(EPOLL_CLOEXEC);
    reception->stop_fd = eventfd(0, EFD_CLOEXEC);
    const int *sockets = reception->door.sockets;
    return (reception->session != MAP_FAILED &&
            watch(reception, reception->stop_fd, EVENT_STOP, 0) &&
            watch(reception, sockets[0], EVENT_KNOCK, sockets[0]) &&
            watch(reception, sockets[1], EVENT_KNOCK, sockets[1])) ||
           fail_errno(error, "cannot set up the recorder");
}

struct reception *reception_new(const char *folder, struct binaries *binaries, GAsyncQueue *ended,
                                GError **error)
{
    struct reception *reception = g_new(struct reception, 1);
    *reception = (struct reception){
        .session_fd = -1,
        .events_fd = -1,
        .stop_fd = -1,
        .session = MAP_FAILED,
        .binaries = binaries,
        .ended = ended,
        .connections = g_hash_table_new_full(NULL, NULL, close_connection, NULL),
        .running = g_hash_table_new(NULL, NULL),
    };
    if (!set_up(reception, folder, error))
        g_clear_pointer(&reception, reception_free);
    return reception;
}

void reception_free(struct reception *reception)
{
    door_close(&reception->door);
    g_free(reception->door.address);
    if (reception->session != MAP_FAILED)
        munmap(reception->session, sizeof *reception->session);
    close(reception->session_fd);
    close(reception->events_fd);
    close(reception->stop_fd);
    g_hash_table_unref(reception->connections);
    g_hash_table_unref(reception->running);
    g_mutex_clear(&reception->lock);
    g_free(reception);
}

void reception_ask_for_samples(struct reception *reception, int64_t sample_bytes)
{
    reception->sample_bytes = sample_bytes;
}

const char *reception_address(const struct reception *reception)
{
    return reception->door.address;
}

static int64_t time_now(const struct reception *reception)
{
    return reception->origin ? clock_now() - reception->origin : 0;
}

static void end_image(struct reception *reception, struct heap_image *image)
{
    epoll_ctl(reception->events_fd, EPOLL_CTL_DEL, image->pid_fd, NULL);
    image->about.ended = time_now(reception);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reception->lock);
    g_hash_table_remove(reception->running, GINT_TO_POINTER(image->about.pid));
    g_async_queue_push(reception->ended, image);
}

static struct heap_image *running_image(const struct reception *reception, int pid)
{
    return g_hash_table_lookup(reception->running, GINT_TO_POINTER(pid));
}

bool reception_admit(struct reception *reception, int pid, int connection)
{
    struct heap_image *image = heap_image_new(pid, reception->capacity, time_now(reception));
    if (!image)
        return false;
    image->head->sample_bytes = reception->sample_bytes;
    image->head->sample_seed = (uint64_t)g_random_int() << 32 | g_random_int();
    struct heap_image *before_exec = running_image(reception, pid);
    if (before_exec && before_exec->about.start_ticks == image->about.start_ticks)
        image->about.exec_number = before_exec->about.exec_number + 1;
    if (before_exec)
        end_image(reception, before_exec);
    g_mutex_lock(&reception->lock);
    g_hash_table_insert(reception->running, GINT_TO_POINTER(pid), image);
    g_mutex_unlock(&reception->lock);
    door_answer(connection, image->state_fd, reception->session_fd);
    watch(reception, image->pid_fd, EVENT_EXIT, pid);
    return true;
}

/* A process that gets no answer runs on untracked. */
static void greet(struct reception *reception, int connection)
{
    bool gave_up = false;
    int pid = door_read_hello(&reception->door, connection, &gave_up);
    if (pid && !gave_up)
        reception_admit(reception, pid, connection);
    reception->gave_up += gave_up;
    g_hash_table_remove(reception->connections, GINT_TO_POINTER(connection));
}

static bool let_in(struct reception *reception, int socket_fd)
{
    int connection = accept4(socket_fd, NULL, NULL, SOCK_CLOEXEC);
    if (connection >= 0) {
        g_hash_table_add(reception->connections, GINT_TO_POINTER(connection));
        watch(reception, connection, EVENT_HELLO, connection);
    } else if (errno != EAGAIN) {
        g_usleep(1000); /* out of descriptors, until an image is harvested */
    }
    return connection >= 0;
}

/* Returns when the next sample is due. */
static int64_t take_samples(struct reception *reception)
{
    int64_t soonest = INT64_MAX;
    GHashTableIter images;
    g_hash_table_iter_init(&images, reception->running);
    for (struct heap_image *image; g_hash_table_iter_next(&images, NULL, (void **)&image);) {
        int64_t now = time_now(reception);
        if (sampler_next_time(image->sampler) <= now)
            sampler_take(image->sampler, image->state_fd, now);
        soonest = MIN(soonest, sampler_next_time(image->sampler));
    }
    return soonest;
}

static void *run_greeter(void *context)
{
    struct reception *reception = context;
    /* One event at a time, since handling one can make another stale. */
    for (struct epoll_event event; !g_atomic_int_get(&reception->stopping);) {
        int64_t wait = MIN(take_samples(reception) - time_now(reception), 60 * SECOND);
        if (epoll_wait(reception->events_fd, &event, 1, (int)MAX(wait / MILLISECOND + 1, 0)) != 1)
            continue;
        int number = (int)(uint32_t)event.data.u64;
        enum event_kind kind = event.data.u64 >> 32;
        if (kind == EVENT_KNOCK)
            let_in(reception, number);
        else if (kind == EVENT_HELLO)
            greet(reception, number);
        else if (kind == EVENT_EXIT)
            end_image(reception, running_image(reception, number));
    }
    return NULL;
}

/*
 * The kernel marks the word when this thread ends, however that is. A robust mutex of libc's would
 * keep pointers beside it, where the program can write.
 */
static void show_life(struct reception *reception)
{
    reception->robust_entry.next = &reception->robust_head.list;
    reception->robust_head = (struct robust_list_head){
        {&reception->robust_entry},
        (long)((uintptr_t)&reception->session->recorder - (uintptr_t)&reception->robust_entry),
        NULL};
    syscall(SYS_set_robust_list, &reception->robust_head, sizeof reception->robust_head);
    __atomic_store_n(&reception->session->recorder, gettid(), __ATOMIC_SEQ_CST);
    g_atomic_int_set(&reception->shows_life, TRUE);
}

static void queue_scan(struct reception *reception, struct heap_image *image)
{
    g_atomic_int_inc(&image->scans_due);
    g_async_queue_push(reception->ended, image);
}

static void answer(struct reception *reception, struct heap_image *image)
{
    binaries_admit(reception->binaries, image);
    struct heap_ending *ending = &image->head->ending;
    if (!reception->finds_leaks)
        return;
    __atomic_add_fetch(&ending->heard, 1, __ATOMIC_RELEASE);
    if (__sync_bool_compare_and_swap(&ending->step, HEAP_SCAN_ASKED, HEAP_SCAN_QUEUED))
        queue_scan(reception, image);
}

void reception_find_leaks(struct reception *reception)
{
    reception->session->finds_leaks = reception->finds_leaks = true;
}

void reception_scan_running(struct reception *reception)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reception->lock);
    g_autoptr(GList) images = g_hash_table_get_values(reception->running);
    for (const GList *at = images; at; at = at->next)
        queue_scan(reception, at->data);
}

static void *run_answerer(void *context)
{
    struct reception *reception = context;
    show_life(reception);
    uint32_t *doorbell = &reception->session->doorbell;
    for (;;) {
        uint32_t heard = __atomic_load_n(doorbell, __ATOMIC_SEQ_CST);
        g_mutex_lock(&reception->lock);
        GHashTableIter images;
        g_hash_table_iter_init(&images, reception->running);
        for (void *image; g_hash_table_iter_next(&images, NULL, &image);)
            answer(reception, image);
        g_mutex_unlock(&reception->lock);
        if (g_atomic_int_get(&reception->stopping))
            return NULL;
        /* A program could set the word back just as we are told to stop, hence the limit. */
        syscall(SYS_futex, doorbell, FUTEX_WAIT, heard, &(struct timespec){.tv_sec = 1}, NULL, 0);
    }
}

gboolean reception_start(struct reception *reception, int64_t origin, GError **error)
{
    reception->origin = origin;
    if (!(reception->greeter = g_thread_try_new("greeter", run_greeter, reception, error)) ||
        !(reception->answerer = g_thread_try_new("doorbell", run_answerer, reception, error)))
        return FALSE;
    while (!g_atomic_int_get(&reception->shows_life))
        g_thread_yield();
    return TRUE;
}

GPtrArray *reception_running(struct reception *reception)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reception->lock);
    GPtrArray *list = g_ptr_array_new();
    GHashTableIter images;
    g_hash_table_iter_init(&images, reception->running);
    for (void *image; g_hash_table_iter_next(&images, NULL, &image);)
        g_ptr_array_add(list, image);
    return list;
}

GArray *reception_running_pids(struct reception *reception)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reception->lock);
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(int));
    GHashTableIter images;
    g_hash_table_iter_init(&images, reception->running);
    for (void *pid; g_hash_table_iter_next(&images, &pid, NULL);)
        g_array_append_vals(pids, &(int){GPOINTER_TO_INT(pid)}, 1);
    return pids;
}

bool reception_owns_session(const struct reception *reception, const struct mapping *session)
{
    struct stat status;
    return fstat(reception->session_fd, &status) == 0 && status.st_ino == session->inode;
}

void reception_stop(struct reception *reception)
{
    __atomic_store_n(&reception->session->recorder, 0, __ATOMIC_SEQ_CST);
    g_atomic_int_set(&reception->stopping, TRUE);
    __atomic_store_n(&reception->session->closed, 1, __ATOMIC_SEQ_CST);
    __atomic_add_fetch(&reception->session->doorbell, 1, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, &reception->session->doorbell, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
    eventfd_write(reception->stop_fd, 1);
    g_clear_pointer(&reception->greeter, g_thread_join);
    g_clear_pointer(&reception->answerer, g_thread_join);
    /* A process that gave up did not wait for us to hear of it. */
    for (size_t i = 0; i < G_N_ELEMENTS(reception->door.sockets); i++)
        for (int waiting = 0; waiting < SOMAXCONN && let_in(reception, reception->door.sockets[i]);)
            waiting++;
    door_close(&reception->door);
    g_autoptr(GList) connections = g_hash_table_get_keys(reception->connections);
    for (const GList *at = connections; at; at = at->next) {
        bool gave_up = false;
        door_read_hello(&reception->door, GPOINTER_TO_INT(at->data), &gave_up);
        reception->gave_up += gave_up;
    }
    g_hash_table_remove_all(reception->connections);
    g_autoptr(GPtrArray) rest = reception_running(reception);
    for (size_t i = 0; i < rest->len; i++)
        end_image(reception, rest->pdata[i]);
}

void reception_add_notes(const struct reception *reception, struct recording *recording)
{
    uint32_t count = __atomic_load_n(&reception->session->obstacle_count, __ATOMIC_ACQUIRE);
    for (size_t i = 0; i < MIN(count, HEAP_MOST_OBSTACLES); i++) {
        struct heap_obstacle_entry entry = reception->session->obstacles[i];
        g_autofree char *program = g_strndup(entry.program, sizeof entry.program);
        g_autofree char *text = advice_for_obstacle(entry.obstacle, program);
        recording_add_note(recording, NOTE_INCOMPLETE, NO_IMAGE, "%s", text);
    }
    if (count > HEAP_MOST_OBSTACLES)
        recording_add_note(recording, NOTE_INCOMPLETE, NO_IMAGE,
                           "%u more processes are not tracked, for such causes",
                           count - HEAP_MOST_OBSTACLES);
    if (reception->gave_up)
        recording_add_note(
            recording, NOTE_INCOMPLETE, NO_IMAGE,
            "%u of the processes went untracked: they had no descriptors or memory to "
            "spare (see ulimit -n), or proclens did not answer",
            reception->gave_up);
}
