/* What the user can tell about a log that the log does not. All may be 0. */
#pragma once

#include <stdbool.h>

struct import_options {
    const char *directory; /* absolute: where the first process started */
    int root_pid;          /* only this process and its descendants count */
    bool omits_root;       /* it only launched the command, so only its descendants do */
    char *const *drives;   /* each like `C:=\Device\HarddiskVolume2`; ends with NULL */
    bool is_local;         /* this machine's files are those of the log */
};
