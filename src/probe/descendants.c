#include "probe/descendants.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_NAMED 8

struct family {
    int helper_pid;
    int *pids;
    size_t count;
    char *names;
};

static FILE *open_of_main_thread(int pid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, pid, name);
    return fopen(path, "re");
}

static void add_member(struct family *family, int pid)
{
    FILE *file = open_of_main_thread(pid, "comm");
    if (!file)
        return;
    char name[17];
    size_t length = fread(name, 1, sizeof name, file), used = strlen(family->names);
    fclose(file);
    int *pids = length ? reallocarray(family->pids, family->count + 1, sizeof *pids) : NULL;
    if (!pids)
        return;
    family->pids = pids;
    pids[family->count++] = pid;
    if (family->count <= MOST_NAMED)
        snprintf(family->names + used, DESCENDANTS_TEXT - used, "%s%.*s (pid %d)", used ? ", " : "",
                 (int)length - 1, name, pid);
}

static void add_children(struct family *family, int pid)
{
    FILE *file = open_of_main_thread(pid, "children");
    if (!file)
        return;
    for (char word[16]; fscanf(file, "%15s", word) == 1;) {
        int child = (int)strtol(word, NULL, 10);
        if (child != family->helper_pid)
            add_member(family, child);
    }
    fclose(file);
}

size_t descendants_name(int helper_pid, char names[DESCENDANTS_TEXT])
{
    struct family family = {.helper_pid = helper_pid, .names = names};
    *names = '\0';
    add_children(&family, getpid());
    for (size_t i = 0; i < family.count; i++)
        add_children(&family, family.pids[i]);
    free(family.pids);
    size_t used = strlen(names);
    if (family.count > MOST_NAMED)
        snprintf(names + used, DESCENDANTS_TEXT - used, " and %zu more", family.count - MOST_NAMED);
    return family.count;
}
