#include "target/heap/sites.h"

#define FIRST_SIZE 64

static void insert(struct site_copies *copies, struct site_copy entry)
{
    uint32_t i = scramble(entry.first);
    while (copies->entries[i & copies->mask].first)
        i++;
    copies->entries[i & copies->mask] = entry;
    copies->count++;
}

static bool resize(struct site_copies *copies, uint32_t size)
{
    struct site_copies larger = {true, size - 1, 0, private_take(size * sizeof(struct site_copy))};
    if (!larger.entries)
        return false;
    for (uint32_t i = 0; copies->entries && i <= copies->mask; i++)
        if (copies->entries[i].first)
            insert(&larger, copies->entries[i]);
    *copies = larger;
    return true;
}

bool site_copies_start(struct site_copies *copies)
{
    return resize(copies, FIRST_SIZE);
}

__attribute__((noinline)) struct heap_site *site_copies_add(struct site_copies *copies,
                                                            uint32_t first)
{
    if (copies->count * 2 > copies->mask && !resize(copies, 2 * (copies->mask + 1)))
        return NULL;
    uint32_t copy = site_add(site_at(first)->node, site_at(first)->leaf);
    if (!copy)
        return NULL;
    insert(copies, (struct site_copy){first, copy});
    return site_at(copy);
}
