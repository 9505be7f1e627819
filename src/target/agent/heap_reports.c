#include "target/agent/heap_reports.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct report *first, **last = &first;
static uint64_t added, sent;

void reports_add(struct report report)
{
    struct report *kept = malloc(sizeof *kept);
    if (!kept)
        agent_end();
    *kept = report;
    pthread_mutex_lock(&lock);
    *last = kept;
    last = &kept->next;
    added++;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

struct report reports_take(void)
{
    pthread_mutex_lock(&lock);
    while (!first)
        pthread_cond_wait(&changed, &lock);
    struct report report = *first;
    free(first);
    if (!(first = report.next))
        last = &first;
    pthread_mutex_unlock(&lock);
    return report;
}

void reports_mark_sent(void)
{
    pthread_mutex_lock(&lock);
    sent++;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

void reports_await_sent(void)
{
    pthread_mutex_lock(&lock);
    for (uint64_t wanted = added; sent < wanted;)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
}

static bool is_among(const char *entry, const char *names)
{
    size_t length = strcspn(entry, "=");
    while (*names && (strlen(names) != length || memcmp(names, entry, length) != 0))
        names += strlen(names) + 1;
    return *names;
}

/* Copies a file's strings, or those that set one of `names`. */
static void add_strings(int process_fd, const char *name, const char *names, FILE *text)
{
    int fd = openat(process_fd, name, O_RDONLY | O_CLOEXEC);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    char *string = NULL;
    for (size_t room = 0; file && getdelim(&string, &room, '\0', file) > 0;)
        if ((!names || is_among(string, names)) &&
            (size_t)ftell(text) + strlen(string) < HEAP_LONGEST_TEXT - 2 * PATH_MAX)
            fwrite(string, 1, strlen(string) + 1, text);
    free(string);
    if (file)
        fclose(file);
}

void tracked_describe(const struct tracked *image, const char *variables, FILE *text)
{
    add_strings(image->process_fd, "stat", NULL, text);
    if (!ftell(text))
        fputc('\0', text);
    fwrite(image->executable, 1, strlen(image->executable) + 1, text);
    add_strings(image->process_fd, "environ", variables, text);
    fputc('\0', text);
    add_strings(image->process_fd, "cmdline", NULL, text);
}
