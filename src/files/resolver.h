/*
 * Walks a name as the kernel does. Links that the run made are known from its events, and others
 * are read from the disk once. Each link on the way counts as followed by the current image.
 */
#pragma once

#include "files/history.h"

/* Where some text led the last time. Runs of calls share their base, and often their directory. */
struct shortcut {
    GString *text;
    const struct path *start;
    struct path *end;
    uint64_t shape;
    uint32_t image;
};

struct resolver {
    struct history *history;
    struct shortcut base, directory;
};

void resolver_init(struct resolver *resolver, struct history *history);
void resolver_clear(struct resolver *resolver);

/*
 * Where a call with this result ended up. NULL for a name without a place in the tree, such as a
 * descriptor of a pipe. A relative name without a base is put under UNKNOWN_DIRECTORY.
 */
struct path *resolver_find(struct resolver *resolver, const struct file_name *name, bool follows,
                           int error);

#define UNKNOWN_DIRECTORY "[unknown directory]"
