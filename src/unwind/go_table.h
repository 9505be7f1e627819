/* Rules for Go's code, which has no .eh_frame. They come from .gopclntab, as of Go 1.18. */
#pragma once

#include "base/cursor.h"
#include "unwind/rule.h"

struct go_table {
    struct cursor functions; /* the index by address, and then what it points to */
    struct cursor values;    /* the runs of each function's frame size */
    uint64_t count, text;
    size_t flags_offset;
};

/* `module` is the section .go.module, or empty. A table of another version has no rules. */
struct go_table go_table_make(struct cursor section, struct cursor module);

struct unwind_rule go_table_find_rule(const struct go_table *table, uint64_t address);
