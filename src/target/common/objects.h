/* What the dynamic loader has loaded, read from the ELF headers in memory. */
#pragma once

#include <link.h>

#include "target/common/linkage.h"
#include "unwind/rule.h"

struct span {
    uintptr_t start, size;
};

HOT bool span_holds(struct span span, uintptr_t address)
{
    return address - span.start < span.size;
}

struct object {
    struct span span;
    uintptr_t bias;
    const char *path; /* the loader's own string, which it frees when it unloads the object */
    const ElfW(Phdr) * segments;
    size_t segment_count;
};

/* A library by its ELF header, without its path. Neither calls the loader. */
struct object object_at(const ElfW(Ehdr) * header);
struct object object_of_ours(void);

/* May take the loader's lock, so the caller must not hold ours. */
bool object_find(uintptr_t address, struct object *object);
/* Visits the executable first. Stops when `visit` returns true, and says whether it did. */
bool objects_visit(bool (*visit)(const struct object *, void *), void *context);

struct unwind_table object_unwind_table(const struct object *object);
/* Returns the id's size, which is 0 if there is none. */
size_t object_build_id(const struct object *object, const uint8_t **id);
