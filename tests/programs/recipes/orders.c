/*
 * A service that is slow with an idle CPU: it asks its database with a lock held, so the requests
 * go one at a time. It is its own database and its own clients, and prints a line once it is busy.
 */
#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#define WORKERS 4
#define QUERY_MICROSECONDS 20000

static pthread_mutex_t price_cache = PTHREAD_MUTEX_INITIALIZER;
static int database;
static long served;

static void be_database(int listener)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int client = accept(listener, NULL, NULL);
    for (char byte; read(client, &byte, 1) == 1;)
        if (usleep(QUERY_MICROSECONDS) || write(client, &byte, 1) != 1)
            break;
    _exit(0);
}

static int start_database(void)
{
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (void *)&address, size) || listen(listener, 1) ||
        getsockname(listener, (void *)&address, &size))
        exit(1);
    if (!fork())
        be_database(listener);
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    return connect(connection, (void *)&address, size) ? -1 : connection;
}

__attribute__((noinline)) static void query_database(void)
{
    char byte = 0;
    if (write(database, &byte, 1) != 1 || read(database, &byte, 1) != 1)
        exit(1);
}

__attribute__((noinline)) static long look_up_price(void)
{
    pthread_mutex_lock(&price_cache);
    query_database();
    long count = ++served;
    pthread_mutex_unlock(&price_cache);
    return count;
}

static void *serve(void *unused)
{
    for (;; usleep(1000))
        if (look_up_price() == WORKERS)
            dprintf(STDOUT_FILENO, "ready\n");
    return unused;
}

int main(void)
{
    database = start_database();
    pthread_t thread;
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&thread, NULL, serve, NULL);
    return pthread_join(thread, NULL);
}
