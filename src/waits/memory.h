/* Reads words from a running process, a page at a time, without stopping it. */
#pragma once

#include "unwind/apply.h"

/* It starts as {.tid = …}, and keeps the last page that it read, so use it for one walk. */
struct live_memory {
    int tid;
    uint64_t page;
    uint64_t words[512];
};

/* The context is a struct live_memory. */
unwind_word_reader live_memory_read;

/*
 * The thread that holds the glibc mutex at `address`, by its id in the process's own PID namespace;
 * 0 if that does not look like a held mutex.
 */
int live_memory_mutex_owner(int tid, uint64_t address);
/*
 * The same, but 0 unless the thread still waits for it. One that has got the mutex since it was
 * last seen would seem to wait for itself.
 */
int live_memory_mutex_blocker(int tid, uint64_t address);

bool live_memory_is_refused(int tid);
