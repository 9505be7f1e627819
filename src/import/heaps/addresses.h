/* The frames for the return addresses of one process, over all its snapshots. */
#pragma once

#include "import/options.h"
#include "import/stack_tree.h"

struct address_book;

/* Both have to outlive it. */
struct address_book *address_book_new(struct recording *recording,
                                      const struct import_options *options);
void address_book_free(struct address_book *book);
DEFINE_OWNED(address_book)

/* What the profile itself says about an address. Each string may be NULL. */
struct given_name {
    uint64_t address, offset; /* the offset counts only with a path */
    const char *path, *function, *file;
    uint32_t line;
};

/* Adds a frame. Without a function, it is named for its address. */
uint32_t address_book_add_frame(struct address_book *book, const struct given_name *name);
/* One with a function is final. One without stands in if no mapping holds the address. */
void address_book_enter(struct address_book *book, const struct given_name *name);

/*
 * Replaces each key by a frame. `mappings` holds struct mapping, by rising address; the options'
 * stand in if it is NULL or empty.
 */
void address_book_name_stacks(struct address_book *book, const GArray *mappings,
                              struct stack_tree *stacks);
