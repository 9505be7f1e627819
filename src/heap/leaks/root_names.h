/* Says what a root is: a global, a thread's stack or TLS, or memory without a name. */
#pragma once

#include "heap/leaks/still.h"

/* A block that several roots reach goes to the first kind. */
enum root_kind {
    ROOT_VARIABLE,
    ROOT_TLS,
    ROOT_STACK,
    ROOT_DATA, /* of a file, but in no symbol */
    ROOT_UNTRACKED,
    ROOT_KIND_COUNT,
};

struct root_names;

struct root_names *root_names_new(const struct still *still, const struct heap_tap *tap);
void root_names_free(struct root_names *names);
DEFINE_OWNED(root_names)

/* The frame of the root at this address, if it is of this kind; else 0. */
uint32_t root_names_frame(struct root_names *names, uint64_t address, enum root_kind kind);

/* A thread's registers count as its stack. */
uint32_t root_names_stack_frame(struct root_names *names, const struct still_thread *thread);

/* For any other root. */
uint32_t root_names_label(struct root_names *names, const char *label);
