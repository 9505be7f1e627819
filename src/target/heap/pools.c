#include "target/heap/pools.h"

#include <string.h>

#include "target/heap/ordered.h"
#include "target/heap/tree.h"

#define MOST_NAMES 1000
#define LONGEST_NAME (sizeof(struct heap_name) - 1)
#define MOST_FRAMES 8192

static struct ordered_entry *blocks; /* by pool and address; the index is the site */
static struct ordered_entry *roots;  /* by the name's hash; the index is its node */
static struct ordered_entry *sites;  /* by root and stack */
static size_t root_count;
static uint64_t serial;
static int64_t live;

uint32_t name_add(const char *text)
{
    uint32_t index = table_add(HEAP_NAMES);
    if (index)
        memcpy(table_at(HEAP_NAMES, index), text, strnlen(text, LONGEST_NAME));
    return index;
}

/* FNV-1a, wide enough to stand for the name. */
static ordered_key hash_of(const char *name)
{
    ordered_key hash = ordered_key_of(0x6c62272e07bb0142, 0x62b821756295c58d);
    for (size_t i = 0; i < LONGEST_NAME && name[i]; i++)
        hash = (hash ^ (uint8_t)name[i]) * ordered_key_of(1 << 24, 0x13b);
    return hash;
}

/* Returns `index`, or 0 if there is no room for it. */
static uint32_t remember(struct ordered_entry **map, ordered_key key, uint32_t index)
{
    struct ordered_entry *entry = index ? ordered_add(map, key) : NULL;
    return entry ? entry->index = index : 0;
}

static uint32_t root_for(const char *name)
{
    const struct ordered_entry *known = ordered_find(roots, hash_of(name));
    if (!known && root_count >= MOST_NAMES)
        known = ordered_find(roots, hash_of(name = "[other pools]"));
    if (known)
        return known->index;
    root_count++;
    uint32_t text = name_add(name);
    uint32_t location =
        text ? location_enter((struct heap_location){.address = text, .module = HEAP_POOL_MODULE})
             : 0;
    return remember(&roots, hash_of(name), location ? tree_child(0, location << 2) : 0);
}

/* The site of a copy of the stack under the pool's name. */
static uint32_t site_for(uint32_t root, uint32_t stack)
{
    static uint32_t keys[MOST_FRAMES];
    const struct ordered_entry *known = ordered_find(sites, ordered_key_of(root, stack));
    if (known)
        return known->index;
    size_t depth = 0;
    for (uint32_t at = site_at(stack)->node; at && depth < MOST_FRAMES;) {
        const struct heap_node *node = table_at(HEAP_NODES, at);
        keys[depth++] = node->key;
        at = node->parent;
    }
    uint32_t node = root;
    while (node && depth)
        node = tree_child(node, keys[--depth]);
    return remember(&sites, ordered_key_of(root, stack), node ? tree_links(node)->below : 0);
}

static void release(const struct ordered_entry *block, void *thread)
{
    struct heap_site *site = site_at(block->index);
    live -= (int64_t)block->size;
    site_change_under(state->pool_peak, site, -(int64_t)block->size, -1);
    site->temporary += block->serial == ((const struct thread *)thread)->last_pool_block;
}

void pools_free(struct thread *thread, const void *pool, uintptr_t first, uintptr_t last)
{
    ordered_remove(&blocks, ordered_key_of((uintptr_t)pool, first),
                   ordered_key_of((uintptr_t)pool, last), release, thread);
}

bool pools_allocate(struct thread *thread, const void *pool, const char *name, uintptr_t block,
                    size_t size, uint32_t stack)
{
    pools_free(thread, pool, block, block);
    uint32_t root = root_for(name), index = root && stack ? site_for(root, stack) : 0;
    struct ordered_entry *entry =
        index ? ordered_add(&blocks, ordered_key_of((uintptr_t)pool, block)) : NULL;
    if (!entry)
        return false;
    entry->index = index;
    entry->size = size;
    entry->serial = thread->last_pool_block = ++serial;
    struct heap_site *site = site_at(index);
    site_change_under(state->pool_peak, site, (int64_t)size, 1);
    site->allocated += (int64_t)size;
    site->allocations++;
    live += (int64_t)size;
    if (live > state->pool_peak)
        publish(state->pool_peak, live);
    return true;
}
