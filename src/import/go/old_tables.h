/* The strings and stacks that the events of an old trace name by number. */
#pragma once

#include "import/go/accounting.h"
#include "import/go/old_record.h"

struct old_tables {
    struct go_accounting *accounting;
    unsigned version;
    uint64_t largest_id;
    GHashTable *strings;
    GArray *stacks;  /* by id, the accounting's number as uint32_t */
    GArray *scratch; /* of struct go_frame */
    bool lacks_stack;

    /* Format 1.5 has addresses alone. */
    struct binary *binary; /* may be NULL */
    struct frames symbols;
    GHashTable *entries; /* from the address of an entry function to its stack */
};

/* `binary` is taken over, and may be NULL. */
void old_tables_init(struct old_tables *tables, struct go_accounting *accounting, unsigned version,
                     uint64_t file_size, struct binary *binary);
void old_tables_clear(struct old_tables *tables);

void old_tables_add_string(struct old_tables *tables, const struct old_record *record);
/* Its strings come before it in the file. False if it is malformed. */
bool old_tables_add_stack(struct old_tables *tables, const struct old_record *record);

/* "" if there is none. */
const char *old_tables_string(const struct old_tables *tables, uint64_t id);
/* For what a creation says of the new goroutine. */
uint32_t old_tables_entry(struct old_tables *tables, uint64_t entry);

static inline uint32_t old_tables_stack(struct old_tables *tables, uint64_t id)
{
    uint32_t stack =
        id < tables->stacks->len ? g_array_index(tables->stacks, uint32_t, id) : GO_LOST_STACK;
    if (G_UNLIKELY(stack == GO_LOST_STACK))
        tables->lacks_stack = true;
    return stack;
}
