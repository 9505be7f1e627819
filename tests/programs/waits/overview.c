/* One cause of waiting for each argument, among waits that are no cause. */
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define FUNCTION __attribute__((noipa, optimize("no-optimize-sibling-calls"))) static
#define HOSTILE "\033[2J\n=<b>,\"\xff"

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER, ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t meeting;

static pthread_t start(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, argument))
        abort();
    return thread;
}

FUNCTION void *idle_worker(void *unused)
{
    pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t work = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&own);
    for (;;) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += 100000000;
        until.tv_sec += until.tv_nsec / 1000000000;
        until.tv_nsec %= 1000000000;
        pthread_cond_timedwait(&work, &own, &until);
    }
    return unused;
}

FUNCTION void *await_orders(void *unused)
{
    int ends[2];
    char order;
    if (pipe(ends) || read(ends[0], &order, 1))
        abort();
    return unused;
}

FUNCTION void my_mutex_lock(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
}

FUNCTION void *audit(void *unused)
{
    my_mutex_lock(&accounts);
    pthread_barrier_wait(&meeting);
    usleep(300000);
    pthread_mutex_unlock(&accounts);
    return unused;
}

FUNCTION void *transfer(void *unused)
{
    pthread_barrier_wait(&meeting);
    my_mutex_lock(&accounts);
    pthread_mutex_unlock(&accounts);
    return unused;
}

static void contend(void)
{
    for (int i = 0; i < 8; i++)
        start(idle_worker, NULL);
    start(await_orders, NULL);
    pthread_t holder = start(audit, NULL), waiter = start(transfer, NULL);
    pthread_join(holder, NULL);
    pthread_join(waiter, NULL);
}

static void cross(const char *name, pthread_mutex_t *held, pthread_mutex_t *wanted)
{
    prctl(PR_SET_NAME, name);
    pthread_mutex_lock(held);
    pthread_barrier_wait(&meeting);
    pthread_mutex_lock(wanted);
}

FUNCTION void *deposit(void *name)
{
    cross(name, &accounts, &ledger);
    return NULL;
}

FUNCTION void *withdraw(void *name)
{
    cross(name, &ledger, &accounts);
    return NULL;
}

FUNCTION void *abandon(void *unused)
{
    prctl(PR_SET_NAME, "leaver");
    pthread_mutex_lock(&accounts);
    return unused;
}

/* A file's lock belongs to the open file, so a second opening waits for the first. */
FUNCTION void *lock_twice(void *unused)
{
    prctl(PR_SET_NAME, HOSTILE);
    for (int i = 0; i < 2; i++)
        flock(open(HOSTILE, O_RDWR | O_CREAT, 0666), LOCK_EX);
    return unused;
}

FUNCTION void *doze(void *unused)
{
    usleep(300000);
    return unused;
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";
    pthread_barrier_init(&meeting, NULL, 2);
    /* This is what ends the scenes that hang. */
    if (argc > 2)
        ualarm((useconds_t)atoi(argv[2]) * 1000, 0);
    if (!strcmp(scene, "contend")) {
        contend();
    } else if (!strcmp(scene, "cycle")) {
        for (int i = 0; i < 4; i++)
            start(idle_worker, NULL);
        start(deposit, "first");
        pthread_join(start(withdraw, "second"), NULL);
    } else if (!strcmp(scene, "itself")) {
        pthread_mutex_lock(&accounts);
        pthread_mutex_lock(&accounts);
    } else if (!strcmp(scene, "abandoned")) {
        pthread_join(start(abandon, NULL), NULL);
        pthread_mutex_lock(&accounts);
    } else if (!strcmp(scene, "foreign")) {
        /* As Rust's Mutex<u64>, whose value lies where glibc's has the holder. */
        static uint64_t lock[4] = {2, 12345};
        syscall(SYS_futex, lock, FUTEX_WAIT_PRIVATE, 2, NULL);
    } else if (!strcmp(scene, "hostile")) {
        start(lock_twice, NULL);
        start(deposit, HOSTILE);
        pthread_join(start(withdraw, HOSTILE), NULL);
    } else if (!strcmp(scene, "doze")) {
        pthread_join(start(doze, NULL), NULL);
    } else {
        return 2;
    }
    return 0;
}
