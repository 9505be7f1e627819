/* Waits for each kind of object at once, each in a thread of its own, and then ends the waits. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/file.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "timed.h"

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER, *in_heap;
static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static sem_t semaphore;
static int channel[2], polled[2], tcp[2], local[2], locked[2];
static pthread_t first_thread;
static pid_t child;

#define WAITER(name, condition)                                                                    \
    FRAME void *name(void *unused)                                                                 \
    {                                                                                              \
        TIMED(CHECK(condition));                                                                   \
        return unused;                                                                             \
    }

static int receive(int fd)
{
    char byte;
    return read(fd, &byte, 1) == 1;
}

WAITER(site_pipe, receive(channel[0]))
WAITER(site_poll, poll(&(struct pollfd){polled[0], POLLIN, 0}, 1, -1) == 1)
WAITER(site_tcp_server, receive(tcp[0]))
WAITER(site_tcp_client, receive(tcp[1]))
WAITER(site_unix, receive(local[0]))
WAITER(site_global_mutex, pthread_mutex_lock(&accounts) == 0)
WAITER(site_heap_mutex, pthread_mutex_lock(in_heap) == 0)
WAITER(site_condition, !pthread_mutex_lock(&guard) && !pthread_cond_wait(&condition, &guard))
WAITER(site_rwlock, pthread_rwlock_rdlock(&table) == 0)
WAITER(site_semaphore, sem_wait(&semaphore) == 0)
WAITER(site_file_lock, flock(locked[1], LOCK_EX) == 0)
WAITER(site_child, waitpid(child, NULL, 0) == child)
WAITER(site_join, pthread_join(first_thread, NULL) == 0)

/* The server's end is first. The address gets what the kernel chose. */
static void connect_pair(struct sockaddr *address, socklen_t size, int ends[2])
{
    int listener = socket(address->sa_family, SOCK_STREAM, 0);
    CHECK(bind(listener, address, size) == 0 && listen(listener, 0) == 0);
    CHECK(getsockname(listener, address, &size) == 0);
    ends[1] = socket(address->sa_family, SOCK_STREAM, 0);
    CHECK(connect(ends[1], address, size) == 0);
    ends[0] = accept(listener, NULL, NULL);
}

static void open_descriptors(void)
{
    struct sockaddr_in loopback = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    connect_pair((struct sockaddr *)&loopback, sizeof loopback, tcp);
    tell("port", ntohs(loopback.sin_port));
    struct sockaddr_un path = {.sun_family = AF_UNIX};
    strcat(getcwd(path.sun_path, sizeof path.sun_path - sizeof "/socket"), "/socket");
    connect_pair((struct sockaddr *)&path, sizeof path, local);
    CHECK(pipe(channel) == 0 && pipe(polled) == 0);
    for (size_t i = 0; i < COUNT(locked); i++)
        locked[i] = open("locked", O_RDWR | O_CREAT, 0600);
}

static void end_waits(void)
{
    int written[] = {channel[1], polled[1], tcp[0], tcp[1], local[1]};
    for (size_t i = 0; i < COUNT(written); i++)
        CHECK(write(written[i], "", 1) == 1);
    pthread_mutex_unlock(&accounts);
    pthread_mutex_unlock(in_heap);
    pthread_cond_signal(&condition);
    pthread_rwlock_unlock(&table);
    sem_post(&semaphore);
    flock(locked[0], LOCK_UN);
}

int main(void)
{
    if (!(child = fork())) {
        nap(400);
        return 0;
    }
    open_descriptors();
    in_heap = calloc(1, sizeof *in_heap);
    pthread_mutex_lock(&accounts);
    pthread_mutex_lock(in_heap);
    pthread_rwlock_wrlock(&table);
    sem_init(&semaphore, 0, 0);
    CHECK(flock(locked[0], LOCK_EX) == 0);

    void *(*waiters[])(void *) = {
        site_poll,       site_tcp_server, site_tcp_client,   site_unix,
        site_heap_mutex, site_condition,  site_global_mutex, site_rwlock,
        site_semaphore,  site_file_lock,  site_child,        site_join,
    };
    pthread_t threads[COUNT(waiters)];
    first_thread = start_thread(site_pipe, NULL);
    for (size_t i = 0; i < COUNT(waiters); i++)
        threads[i] = start_thread(waiters[i], NULL);
    nap(400);
    end_waits();
    for (size_t i = 0; i < COUNT(waiters); i++)
        pthread_join(threads[i], NULL);
}
