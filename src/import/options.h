/* What the user can tell about a log that the log does not. All may be 0. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct import_options {
    const char *directory; /* absolute: where the first process started */
    int root_pid;          /* only this process and its descendants count */
    bool omits_root;       /* it only launched the command, so only its descendants do */
    char *const *drives;   /* each like `C:=\Device\HarddiskVolume2`; ends with NULL */
    bool is_local;         /* this machine's files are those of the log */
    bool is_upload;        /* the log came alone, and no file that it names may be opened */

    /* Of a Go trace, only the time that meets all of these counts. */
    const char *goroutine; /* an id, or the name of an entry function */
    const char *region;    /* a name */
    const char *task;      /* an id or a name; its subtasks count too */
    int64_t from, to;      /* nanoseconds from the trace's start; a `to` of 0 is its end */

    const char *binary; /* the program that wrote a Go 1.5 trace, which has no symbols */

    /* For a profile's addresses. */
    const char *sysroot;   /* stands for the root folder of the process */
    bool has_symbol_paths; /* some were added to those of the settings */
    GArray *mappings;      /* of struct mapping, for a profile that has none */

    const char *unit; /* of folded stacks */
};

static inline bool import_options_narrow(const struct import_options *options)
{
    return options->goroutine || options->region || options->task || options->from || options->to;
}
