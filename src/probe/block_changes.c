#include "probe/block_changes.h"

#include <stdlib.h>

#define LISTS(changes) (sizeof(changes)->lists / sizeof(void *))

static size_t size_with(uint32_t room)
{
    return sizeof(struct page_changes) + room * sizeof(struct live_block);
}

/* Arenas start at multiples of a region, and would all want the same lists. */
static struct page_changes **find(struct block_changes *changes, uint64_t page)
{
    uint64_t region = page >> (HEAP_REGION_BITS - HEAP_PAGE_BITS);
    struct page_changes **link = &changes->lists[(page + region * 7919) % LISTS(changes)];
    while (*link && (*link)->page != page)
        link = &(*link)->next;
    return link;
}

static struct page_changes *grow(struct block_changes *changes, struct page_changes **link,
                                 uint64_t page)
{
    uint32_t before = *link ? (*link)->room : 0, room = before + before / 2 + 2;
    struct page_changes *grown = realloc(*link, size_with(room));
    if (!grown)
        return NULL;
    if (!before)
        *grown = (struct page_changes){.page = page};
    changes->bytes += size_with(room) - (before ? size_with(before) : 0);
    grown->room = room;
    return *link = grown;
}

void block_changes_add(struct block_changes *changes, const struct heap_journal_entry *entry)
{
    uint64_t page = entry->address / BLOCK_PAGE, place = entry->address % BLOCK_PAGE / 8;
    struct page_changes **link = find(changes, page), *known = *link;
    if (known && known->places[place / 64] >> place % 64 & 1)
        return;
    if ((!known || known->count == known->room) && !(known = grow(changes, link, page)))
        return;
    known->places[place / 64] |= (uint64_t)1 << place % 64;
    known->blocks[known->count++] = (struct live_block){entry->address, entry->size, entry->site};
}

static struct page_changes *unlink_page(struct block_changes *changes, struct page_changes **link)
{
    struct page_changes *taken = *link;
    if (taken) {
        *link = taken->next;
        changes->bytes -= size_with(taken->room);
    }
    return taken;
}

struct page_changes *block_changes_take(struct block_changes *changes, uint64_t page)
{
    return changes->bytes ? unlink_page(changes, find(changes, page)) : NULL;
}

void block_changes_clear(struct block_changes *changes)
{
    for (size_t i = 0; changes->bytes && i < LISTS(changes); i++)
        while (changes->lists[i])
            free(unlink_page(changes, &changes->lists[i]));
}
