/* Finds the file of perf_map.h as its process sees it, and decides whether to believe it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PERF_MAP_LARGEST ((int64_t)1 << 30)

struct perf_map_file {
    int pid;
    uint64_t start_ticks;
    /* As last seen while the process lived. */
    int64_t own_pid, user;
    int folder_fd; /* its /tmp, if that is not ours; else -1 */

    int fd;              /* -1 until the file is open */
    const char *refusal; /* what is wrong with the file that is there; or NULL */
};

/* `process_fd` is -1 if the process has ended. It is then taken to have lived as we do. */
struct perf_map_file perf_map_file_make(int pid, uint64_t start_ticks, int process_fd);
void perf_map_file_clear(struct perf_map_file *file);

/* Returns whether it is open now. */
bool perf_map_file_open(struct perf_map_file *file);

/* /proc/PID, if the pid is still that of the process that started then; else -1. */
int perf_map_open_process(int pid, uint64_t start_ticks);
