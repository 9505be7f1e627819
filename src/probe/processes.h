/* What takes more than reading a file, to know of this machine and its processes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "wire/agent.h"

void facts_gather(struct machine_facts *facts);
bool swap_is_used(void);
int64_t time_since_boot(void);

/* /proc/PID as a descriptor, which stays with that process even if its pid is used again; or -1. */
int process_open(int pid);

/* The start of a file in such a folder, without its last newline; empty if it cannot be read. */
void process_read_start(int process_fd, const char *name, char *text, size_t size);

/* Visits the names in a folder that are numbers above 0. Returns 0 or an errno. */
int folder_visit_numbers(int parent_fd, const char *name, void (*visit)(void *context, int number),
                         void *context);

/*
 * Gives each pid the index of the first one with the same address space, as after vfork or clone
 * with CLONE_VM: mostly its own. Where the kernel refuses kcmp, each has a space of its own.
 */
void spaces_match(const int *pids, size_t count, size_t *first);
