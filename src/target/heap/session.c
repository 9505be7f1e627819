#include "target/heap/session.h"

#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "target/heap/memory.h"

/*
 * A recorder that is stopped or dead must not hold the program up for long. Waits are counted, not
 * timed, so that time spent under Ctrl-Z with the recorder is not held against it.
 */
enum {
    WAIT_NANOSECONDS = 50 * 1000 * 1000,
    MOST_WAITS = 40,
};

INHERITED static char value[HEAP_SECRET_LENGTH + 1 + sizeof((struct sockaddr_un *)0)->sun_path - 1];
INHERITED static struct preload preload;
INHERITED static struct heap_session *session;
static bool recorder_silent;

const struct preload *session_preload(void)
{
    return preload.value ? &preload : NULL;
}

void session_configure(const char *library)
{
    const char *found = system_variable(HEAP_VARIABLE);
    size_t length = found ? strlen(found) : 0;
    if (length <= HEAP_SECRET_LENGTH || length >= sizeof value)
        return;
    memcpy(value, found, length + 1);
    preload = (struct preload){.library = library, .variable = HEAP_VARIABLE, .value = value};
}

void session_configure_attached(const char *address)
{
    size_t length = strnlen(address, sizeof value - 1);
    memcpy(value, address, length);
    value[length] = '\0';
}

static bool try_connect(int fd, bool abstract)
{
    const char *path = value + HEAP_SECRET_LENGTH + 1;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(path);
    memcpy(address.sun_path + abstract, path, length);
    return syscall(SYS_connect, fd, &address,
                   offsetof(struct sockaddr_un, sun_path) + length + 1) == 0;
}

static bool wait_for_answer(int fd)
{
    for (int waits = 0; waits < MOST_WAITS; waits++) {
        struct pollfd answer = {.fd = fd, .events = POLLIN};
        struct timespec limit = {.tv_nsec = WAIT_NANOSECONDS};
        if (syscall(SYS_ppoll, &answer, 1, &limit, NULL, 0) > 0)
            return true;
    }
    return false;
}

/* Returns the connection, or -1. */
static int say_hello(bool gave_up)
{
    struct heap_hello hello = {.version = HEAP_STATE_VERSION, .gave_up = gave_up};
    memcpy(hello.secret, value, sizeof hello.secret);
    int fd = (int)syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || ((try_connect(fd, true) || try_connect(fd, false)) &&
                   syscall(SYS_sendto, fd, &hello, sizeof hello, MSG_NOSIGNAL, NULL, 0) > 0))
        return fd;
    syscall(SYS_close, fd);
    return -1;
}

static void close_if_open(int fd)
{
    if (fd >= 0)
        syscall(SYS_close, fd);
}

/* Fills `files` with those of the state and the session that arrive. */
static void read_answer(int fd, int files[2])
{
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(2 * sizeof(int))];
    struct msghdr message = {
        .msg_iov = &(struct iovec){&byte, 1},
        .msg_iovlen = 1,
        .msg_control = control,
        .msg_controllen = sizeof control,
    };
    if (syscall(SYS_recvmsg, fd, &message, MSG_CMSG_CLOEXEC) != 1)
        return;
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    if (rights && rights->cmsg_type == SCM_RIGHTS)
        memcpy(files, CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));
}

static void open_session(int fd)
{
    void *memory =
        (void *)syscall(SYS_mmap, NULL, sizeof *session, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory != MAP_FAILED)
        session = memory;
}

const struct heap_session *session_take_answer(int fd)
{
    int fds[2] = {-1, -1}; /* state, session */
    if (fd >= 0)
        read_answer(fd, fds);
    if (!session && fds[1] >= 0)
        open_session(fds[1]);
    if (!session || fds[0] < 0 || !state_open(fds[0]))
        session_report(fds[0] < 0 ? OBSTACLE_NO_RECORDER : OBSTACLE_NO_MEMORY,
                       (const char *)getauxval(AT_EXECFN));
    close_if_open(fds[0]);
    close_if_open(fds[1]);
    return session;
}

bool session_join(void)
{
    if (session ? !session_is_open() : !value[0])
        return false;
    int fd = value[0] ? say_hello(false) : -1;
    session_take_answer(fd >= 0 && wait_for_answer(fd) ? fd : -1);
    close_if_open(fd);
    if (!session)
        close_if_open(say_hello(true));
    return state;
}

void session_leave(void)
{
    if (session)
        syscall(SYS_munmap, session, sizeof *session);
    session = NULL;
}

bool session_is_open(void)
{
    return session && !acquire(session->closed);
}

void session_report(enum heap_obstacle obstacle, const char *program)
{
    if (!session)
        return;
    const size_t longest = sizeof session->obstacles[0].program - 1;
    size_t length = strlen(program);
    if (length > longest) {
        program += length - longest;
        length = longest;
    }
    for (size_t i = 0; i < acquire(session->obstacle_count) && i < HEAP_MOST_OBSTACLES; i++)
        if (acquire(session->obstacles[i].obstacle) == obstacle &&
            memcmp(session->obstacles[i].program, program, length + 1) == 0)
            return;
    uint32_t index = __atomic_fetch_add(&session->obstacle_count, 1, __ATOMIC_RELAXED);
    if (index < HEAP_MOST_OBSTACLES) {
        memcpy(session->obstacles[index].program, program, length);
        publish(session->obstacles[index].obstacle, obstacle);
    }
}

static void ring(void)
{
    __atomic_add_fetch(&session->doorbell, 1, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, &session->doorbell, FUTEX_WAKE, 1, NULL, NULL, 0);
}

bool session_finds_leaks(void)
{
    return session_is_open() && session->finds_leaks;
}

void session_await_scan(struct heap_ending *ending)
{
    uint32_t step, heard = acquire(ending->heard);
    for (int waits = 0; (step = acquire(ending->step)) != HEAP_RUNNING && step < HEAP_SCANNED;) {
        if (waits == MOST_WAITS || !(acquire(session->recorder) & FUTEX_TID_MASK)) {
            __sync_bool_compare_and_swap(&ending->step, step, HEAP_SCAN_GIVEN_UP);
            continue;
        }
        ring();
        struct timespec limit = {.tv_nsec = WAIT_NANOSECONDS};
        syscall(SYS_futex, &ending->step, FUTEX_WAIT, step, &limit, NULL, 0);
        waits = heard == acquire(ending->heard) ? waits + 1 : 0;
        heard = acquire(ending->heard);
    }
}

void session_announce_modules(void)
{
    ring();
    for (int waits = 0; !recorder_silent && session_is_open(); waits++) {
        uint32_t known = acquire(state->modules_known);
        if (known > state->last[HEAP_MODULES] || acquire(session->recorder) & FUTEX_OWNER_DIED)
            return;
        struct timespec limit = {.tv_nsec = WAIT_NANOSECONDS};
        syscall(SYS_futex, &state->modules_known, FUTEX_WAIT, known, &limit, NULL, 0);
        recorder_silent = waits == MOST_WAITS;
    }
}
