#include "probe/greeter.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptor.h"
#include "probe/heap_state_file.h"
#include "probe/preload.h"
#include "probe/program.h"

/* An event is its kind and, in the low half, a descriptor. */
enum event_kind {
    EVENT_STOP,
    EVENT_KNOCK,
    EVENT_HELLO,
    EVENT_EXIT
};

static bool watch(const struct greeter *greeter, int fd, enum event_kind kind)
{
    struct epoll_event event = {EPOLLIN, {.u64 = (uint64_t)kind << 32 | (uint32_t)fd}};
    return epoll_ctl(greeter->events_fd, EPOLL_CTL_ADD, fd, &event) == 0;
}

bool greeter_open(struct greeter *greeter, const char *library, struct complaint *complaint)
{
    greeter->session = MAP_FAILED;
    greeter->session_fd = greeter->events_fd = greeter->stop_fd = -1;
    pthread_mutex_init(&greeter->lock, NULL);
    if (!door_open(&greeter->door, library, complaint) ||
        !(greeter->capacity = heap_state_capacity(complaint)))
        return false;
    greeter->session_fd = sealed_file_new(HEAP_SESSION_NAME, sizeof *greeter->session);
    greeter->session = mmap(NULL, sizeof *greeter->session, PROT_READ | PROT_WRITE, MAP_SHARED,
                            greeter->session_fd, 0);
    greeter->events_fd = epoll_create1(EPOLL_CLOEXEC);
    greeter->stop_fd = eventfd(0, EFD_CLOEXEC);
    return (greeter->session != MAP_FAILED && watch(greeter, greeter->stop_fd, EVENT_STOP) &&
            watch(greeter, greeter->door.sockets[0], EVENT_KNOCK) &&
            watch(greeter, greeter->door.sockets[1], EVENT_KNOCK)) ||
           complain(complaint, "cannot set up the recorder: %m");
}

void greeter_close(struct greeter *greeter)
{
    door_close(&greeter->door);
    if (greeter->session != MAP_FAILED)
        munmap(greeter->session, sizeof *greeter->session);
    close(greeter->session_fd);
    close(greeter->events_fd);
    close(greeter->stop_fd);
    pthread_mutex_destroy(&greeter->lock);
}

char **greeter_environment(const struct greeter *greeter, const char *library, const char *command,
                           enum heap_obstacle *obstacle, char path[PATH_MAX])
{
    char buffer[PATH_MAX];
    const char *found = program_search(command, buffer, sizeof buffer);
    snprintf(path, PATH_MAX, "%s", found ?: command);
    *obstacle = found ? program_obstacle(AT_FDCWD, found, environ) : OBSTACLE_NONE;
    struct preload preload = {library, HEAP_VARIABLE, greeter->door.address};
    char **room = calloc(preload_room(&preload, environ), sizeof *room);
    return room ? preload_apply(&preload, environ, !obstacle_bars_library(*obstacle), room) : NULL;
}

static struct guest **find_by_fd(struct guest **list, int fd)
{
    while ((*list)->fd != fd)
        list = &(*list)->next;
    return list;
}

static void remove_guest(const struct greeter *greeter, struct guest **place)
{
    struct guest *guest = *place;
    *place = guest->next;
    epoll_ctl(greeter->events_fd, EPOLL_CTL_DEL, guest->fd, NULL);
    close(guest->fd);
    free(guest);
}

static void see_off(struct greeter *greeter, struct guest **place)
{
    pthread_mutex_lock(&greeter->lock);
    greeter->hooks->leave(greeter->context, (*place)->image);
    remove_guest(greeter, place);
    pthread_mutex_unlock(&greeter->lock);
}

bool greeter_admit(struct greeter *greeter, int pid, int connection)
{
    struct guest **earlier = &greeter->running, *guest = malloc(sizeof *guest);
    while (*earlier && (*earlier)->pid != pid)
        earlier = &(*earlier)->next;
    int state_fd = guest ? heap_state_file_new(greeter->capacity, greeter->sample_bytes) : -1;
    void *image = state_fd < 0 ? NULL
                               : greeter->hooks->arrive(greeter->context, pid, state_fd,
                                                        *earlier ? (*earlier)->image : NULL);
    if (!image) {
        free(guest);
        return false;
    }
    if (*earlier)
        see_off(greeter, earlier);
    *guest = (struct guest){greeter->running, (int)syscall(SYS_pidfd_open, pid, 0), pid, image};
    pthread_mutex_lock(&greeter->lock);
    greeter->running = guest;
    pthread_mutex_unlock(&greeter->lock);
    door_answer(connection, state_fd, greeter->session_fd);
    watch(greeter, guest->fd, EVENT_EXIT);
    return true;
}

/* A process that gets no answer runs on untracked. */
static void greet(struct greeter *greeter, struct guest **place)
{
    bool gave_up = false;
    int pid = door_read_hello(&greeter->door, (*place)->fd, &gave_up);
    if (pid && !gave_up && !__atomic_load_n(&greeter->stopping, __ATOMIC_SEQ_CST))
        greeter_admit(greeter, pid, (*place)->fd);
    greeter->gave_up += gave_up;
    remove_guest(greeter, place);
}

static bool let_in(struct greeter *greeter, int socket_fd)
{
    struct guest *guest = malloc(sizeof *guest);
    int connection = guest ? accept4(socket_fd, NULL, NULL, SOCK_CLOEXEC) : -1;
    if (connection < 0) {
        if (errno != EAGAIN && errno != EBADF)
            usleep(1000); /* out of descriptors, until an image is harvested */
        free(guest);
        return false;
    }
    *guest = (struct guest){.next = greeter->knocking, .fd = connection};
    greeter->knocking = guest;
    watch(greeter, connection, EVENT_HELLO);
    return true;
}

static int milliseconds_to_wait(struct greeter *greeter)
{
    int64_t wait = greeter->hooks->tend ? greeter->hooks->tend(greeter->context) : INT64_MAX;
    return wait > 60 * SECOND ? -1 : wait < 0 ? 0 : (int)(wait / MILLISECOND + 1);
}

static void *run_greeter(void *context)
{
    struct greeter *greeter = context;
    /* One event at a time, since handling one can make another stale. */
    for (struct epoll_event event; !__atomic_load_n(&greeter->stopping, __ATOMIC_SEQ_CST);) {
        if (epoll_wait(greeter->events_fd, &event, 1, milliseconds_to_wait(greeter)) != 1)
            continue;
        int fd = (int)(uint32_t)event.data.u64;
        enum event_kind kind = event.data.u64 >> 32;
        if (kind == EVENT_KNOCK)
            let_in(greeter, fd);
        else if (kind == EVENT_HELLO)
            greet(greeter, find_by_fd(&greeter->knocking, fd));
        else if (kind == EVENT_EXIT)
            see_off(greeter, find_by_fd(&greeter->running, fd));
    }
    return NULL;
}

void greeter_visit(struct greeter *greeter, image_visitor *visit, void *context)
{
    pthread_mutex_lock(&greeter->lock);
    for (const struct guest *guest = greeter->running; guest; guest = guest->next)
        visit(context, guest->image);
    pthread_mutex_unlock(&greeter->lock);
}

/*
 * The kernel marks the word when this thread ends, however that is. A robust mutex of libc's would
 * keep pointers beside it, where the program can write.
 */
static void show_life(struct greeter *greeter)
{
    greeter->robust_entry.next = &greeter->robust_head.list;
    greeter->robust_head = (struct robust_list_head){
        {&greeter->robust_entry},
        (long)((uintptr_t)&greeter->session->recorder - (uintptr_t)&greeter->robust_entry),
        NULL};
    syscall(SYS_set_robust_list, &greeter->robust_head, sizeof greeter->robust_head);
    __atomic_store_n(&greeter->session->recorder, gettid(), __ATOMIC_SEQ_CST);
    __atomic_store_n(&greeter->shows_life, true, __ATOMIC_SEQ_CST);
}

static void *run_answerer(void *context)
{
    struct greeter *greeter = context;
    show_life(greeter);
    uint32_t *doorbell = &greeter->session->doorbell;
    for (;;) {
        uint32_t heard = __atomic_load_n(doorbell, __ATOMIC_SEQ_CST);
        greeter_visit(greeter, greeter->hooks->answer, greeter->context);
        if (__atomic_load_n(&greeter->stopping, __ATOMIC_SEQ_CST))
            return NULL;
        /* A program could set the word back just as we are told to stop, hence the limit. */
        syscall(SYS_futex, doorbell, FUTEX_WAIT, heard, &(struct timespec){.tv_sec = 1}, NULL, 0);
    }
}

int greeter_start(struct greeter *greeter)
{
    void *(*const runs[])(void *) = {run_greeter, run_answerer};
    for (unsigned i = 0; i < sizeof runs / sizeof *runs; greeter->thread_count = ++i) {
        int cause = pthread_create(&greeter->threads[i], NULL, runs[i], greeter);
        if (cause)
            return cause;
    }
    while (!__atomic_load_n(&greeter->shows_life, __ATOMIC_SEQ_CST))
        sched_yield();
    return 0;
}

void greeter_abandon(struct greeter *greeter)
{
    __atomic_store_n(&greeter->session->recorder, 0, __ATOMIC_SEQ_CST);
    __atomic_store_n(&greeter->session->closed, 1, __ATOMIC_SEQ_CST);
    door_remove_path(&greeter->door);
}

void greeter_stop(struct greeter *greeter)
{
    __atomic_store_n(&greeter->stopping, true, __ATOMIC_SEQ_CST);
    greeter_abandon(greeter);
    __atomic_add_fetch(&greeter->session->doorbell, 1, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, &greeter->session->doorbell, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
    eventfd_write(greeter->stop_fd, 1);
    while (greeter->thread_count)
        pthread_join(greeter->threads[--greeter->thread_count], NULL);
    /* A process that gave up did not wait for us to hear of it. */
    for (size_t i = 0; i < DOOR_SOCKETS; i++)
        for (int waiting = 0; waiting < SOMAXCONN && let_in(greeter, greeter->door.sockets[i]);)
            waiting++;
    door_close(&greeter->door);
    while (greeter->knocking)
        greet(greeter, &greeter->knocking);
    while (greeter->running)
        see_off(greeter, &greeter->running);
}
