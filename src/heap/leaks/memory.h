/* Reads the pages of a process that could hold a pointer, and brings no other page in. */
#pragma once

#include <stdbool.h>

#include "machine/pagemap.h"
#include "profile/mappings.h"

struct memory {
    int memory_fd;    /* borrowed: of the process, or of its copy */
    GArray *runs;     /* of struct page_run, by rising address once it is complete */
    GHashTable *kept; /* the bytes of runs that a copy lacks, by their start */
};

struct memory memory_make(void);
void memory_clear(struct memory *memory);

/* Adds its pages that are in RAM or swap, but not those of a device, nor a file's unchanged ones.
 */
gboolean memory_add_mapping(struct memory *memory, const struct pagemap *pagemap,
                            const struct mapping *mapping, GError **error);

/* Reads the runs that it has so far, to keep them. It fails if they are too many. */
gboolean memory_keep(struct memory *memory, GError **error);

/* Zeros for what is in no run. */
void memory_read(const struct memory *memory, uint64_t address, void *buffer, size_t size);

typedef void memory_visitor(void *context, uint64_t address, const uint64_t *words, size_t count);

/* By rising address. */
gboolean memory_visit(const struct memory *memory, memory_visitor *visit, void *context,
                      GError **error);
