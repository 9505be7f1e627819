/*
 * One generation of a trace from Go 1.22 on: about a second of batches, in memory. It is read whole
 * because its tables of strings and stacks come after the events that use them.
 */
#pragma once

#include "base/cursor.h"
#include "import/go/accounting.h"
#include "import/input.h"

struct batch {
    uint64_t thread, ticks;
    uint64_t offset;    /* of its first event, in the file */
    size_t start, size; /* in the generation's bytes */
};

struct generation {
    struct input *input;
    struct go_accounting *accounting;
    uint64_t offset; /* of the input */

    uint64_t number;
    bool is_closed;  /* by the mark that 1.26 writes */
    bool is_damaged; /* events may be missing */
    GString *bytes;
    GArray *batches; /* of struct batch, in the file's order; none is empty */
};

void generation_init(struct generation *generation, struct input *input,
                     struct go_accounting *accounting);
void generation_clear(struct generation *generation);

/* Replaces the content with the next generation, and steps over damage. False at the end. */
bool generation_read(struct generation *generation);

void generation_damage(struct generation *generation, uint64_t offset, const char *cause);
/* Reports damage at the place of a cursor that came from batch_cursor. */
void generation_damage_in(struct generation *generation, const struct batch *batch,
                          const uint8_t *at);
/* Reports that the generation lacks a part that it needs. */
void generation_lacks(struct generation *generation);

static inline struct cursor batch_cursor(const struct generation *generation,
                                         const struct batch *batch)
{
    return cursor_over(generation->bytes->str + batch->start, batch->size);
}
