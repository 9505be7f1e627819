/*
 * A process's memory and registers as they are at one moment: in a copy if one can be made, else
 * in the process, which then stands still until still_free. It all happens on one thread, which
 * ends afterwards, since only that lets go of a tracee that does not stop.
 */
#pragma once

#include "heap/attach/tracees.h"
#include "heap/leaks/copy.h"
#include "heap/leaks/memory.h"
#include "heap/tap.h"

struct still_thread {
    int tid;
    uint64_t stack; /* nothing below this is in use */
    uint64_t thread_pointer;
    GArray *registers; /* of uint64_t */
};

struct still {
    struct target *target; /* its mappings are those of the moment, with their flags */
    GArray *threads;       /* of struct still_thread */
    struct memory memory;  /* complete after still_find_pages */
    char *why_held;        /* if a copy was wanted, and there is none */
    struct tracees *tracees;
    struct copy copy;
};

/* Holds the tap, and lets it go. `ending` is NULL unless a thread waits at the image's end. */
struct still *still_new(struct heap_tap *tap, const struct heap_ending *ending, GError **error);
void still_free(struct still *still);
DEFINE_OWNED(still)

/* It takes a while, so it comes after the walk, for which the program may be waiting. */
gboolean still_find_pages(struct still *still, const struct heap_tap *tap, GError **error);
