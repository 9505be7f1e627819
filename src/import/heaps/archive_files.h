/* The three kinds of file in a memory_inspector archive. */
#pragma once

#include "import/heaps/addresses.h"
#include "import/heaps/blocks.h"
#include "import/json_reader.h"

enum {
    ARCHIVE_PAGE_SIZE = 4096
};

struct archive {
    struct recording *recording;
    struct address_book *book;
    GHashTable *symbols; /* from "PATH+0xOFFSET" to a struct given_name */
    GStringChunk *strings;
    /* Of the snapshot that is being read. */
    GArray *mappings, *runs;
    struct stack_tree *stacks;
    struct heap_blocks *blocks; /* their stacks are nodes */
    bool lacks_resident;
};

typedef void archive_reader(struct archive *archive, struct json_reader *json);

archive_reader archive_read_symbols, archive_read_mappings, archive_read_heap;
