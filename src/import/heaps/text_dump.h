/* One text profile of gperftools, jemalloc or Go, with its addresses not yet named. */
#pragma once

#include "import/input.h"
#include "import/stack_tree.h"

struct text_dump {
    struct stack_tree *stacks;
    GArray *rows;     /* of struct heap_row, weighted */
    unsigned figures; /* a bit for each heap_figure that it has */
    GArray *mappings; /* by rising address */
    GArray *names;    /* of struct given_name, from Go's comments */
    /* Holds its notes and the strings of `names`. */
    struct recording *scratch;
};

struct text_dump *text_dump_read(struct input *input, GError **error);
void text_dump_free(struct text_dump *dump);
DEFINE_OWNED(text_dump)
