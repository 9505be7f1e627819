#include "profile/goroutines.h"

const char *const activity_names[ACTIVITY_COUNT] = {
    [ACTIVITY_RUNNING] = "running", [ACTIVITY_IO] = "io",           [ACTIVITY_BLOCK] = "block",
    [ACTIVITY_SLEEP] = "sleep",     [ACTIVITY_SYSCALL] = "syscall", [ACTIVITY_SCHED] = "sched",
    [ACTIVITY_START] = "start",     [ACTIVITY_GC] = "gc",           [ACTIVITY_PARTIAL] = "partial",
};
