/* Where each thread's stack is. It stops no thread, and needs no ptrace for those that glibc made.
 */
#pragma once

#include "snapshot/claims.h"

/* Claims by rising address, with labels that are kept in `text`. */
GArray *thread_stacks_find(int pid, int process_fd, const GArray *mappings, GStringChunk *text);
