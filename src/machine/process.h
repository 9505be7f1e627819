/* machine/ reads what the kernel says of a machine and its processes. Here: one process. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* /proc/PID as a descriptor, which stays with that process even if its pid is used again; or -1. */
int process_open(int pid);

/* A whole file of that folder, with a NUL after it; NULL on failure. `size` may be NULL. */
char *process_read(int process_fd, const char *name, size_t *size);

/* A file of NUL-ended strings, such as cmdline or environ. Empty on failure. */
char **process_read_list(int process_fd, const char *name);

/* The target of a link such as exe; NULL on failure. */
char *process_read_link(int process_fd, const char *name);

struct process_stat {
    char name[64];
    char state;
    int parent_pid;
    uint64_t start_ticks;
};

bool process_stat_parse(const char *text, struct process_stat *stat);
bool process_read_stat(int process_fd, struct process_stat *stat);
