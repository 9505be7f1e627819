/* What the words in a native function's name say about a wait below it. */
#pragma once

enum wording {
    WORDING_WRAPPER = 1, /* it says how to wait, and not what for: uv_mutex_lock, WaitLatch */
    WORDING_LOCK = 2,    /* it is after a lock: WaitOnLock */
    WORDING_IO = 4,      /* it is after I/O, or room for its output: WaitIO, queue_push */
};

/* A set of those. Scopes and template arguments do not count. */
unsigned wording_of(const char *name);
