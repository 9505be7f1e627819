/* The kinds of memory, with one of which each path of the rss profile starts. */
#pragma once

#include "view/view.h"

#define HOLES_LABEL "[holes]"

enum kind {
    KIND_NONE,
    KIND_HEAP,
    KIND_HEAP_FREE,
    KIND_HEAP_UNTRACKED,
    KIND_MMAP,
    KIND_STACK,
    KIND_FILE,
    KIND_SHARED,
    KIND_ANON,
    KIND_PROCLENS,
    KIND_COUNT,
};

struct kind_row {
    const char *name, *meaning;
    const char *owners; /* the title of a list of its largest parts, or NULL */
};

extern const struct kind_row kinds[KIND_COUNT];

enum kind kind_find(const char *name);

bool view_has_kinds(const struct view *view);
