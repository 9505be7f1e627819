#include "target/heap/ordered.h"

#include "target/heap/memory.h"

#define BATCH 256

static struct ordered_entry *spare; /* a list, by the first child */

static void give_back(struct ordered_entry *entry)
{
    entry->children[0] = spare;
    spare = entry;
}

static struct ordered_entry *take_spare(void)
{
    struct ordered_entry *batch = spare ? NULL : private_take(BATCH * sizeof *batch);
    for (size_t i = 0; batch && i < BATCH; i++)
        give_back(&batch[i]);
    struct ordered_entry *entry = spare;
    if (entry)
        spare = entry->children[0];
    return entry;
}

static uint32_t rank_of(const struct ordered_entry *entry)
{
    uint64_t once = scramble((uintptr_t)entry);
    return scramble(once * once);
}

/* Keys below `key` go to `low`, and it too if `inclusive`. The rest go to `high`. */
static void split(struct ordered_entry *at, ordered_key key, bool inclusive,
                  struct ordered_entry **low, struct ordered_entry **high)
{
    while (at) {
        if (at->key < key || (inclusive && at->key == key)) {
            *low = at;
            at = *(low = &at->children[1]);
        } else {
            *high = at;
            at = *(high = &at->children[0]);
        }
    }
    *low = *high = NULL;
}

static void join(struct ordered_entry **link, struct ordered_entry *low, struct ordered_entry *high)
{
    while (low && high) {
        if (rank_of(low) > rank_of(high)) {
            *link = low;
            low = *(link = &low->children[1]);
        } else {
            *link = high;
            high = *(link = &high->children[0]);
        }
    }
    *link = low ?: high;
}

struct ordered_entry *ordered_find(struct ordered_entry *root, ordered_key key)
{
    while (root && root->key != key)
        root = root->children[key > root->key];
    return root;
}

struct ordered_entry *ordered_add(struct ordered_entry **root, ordered_key key)
{
    struct ordered_entry *entry = take_spare();
    if (!entry)
        return NULL;
    *entry = (struct ordered_entry){.key = key};
    while (*root && rank_of(*root) > rank_of(entry))
        root = &(*root)->children[key > (*root)->key];
    split(*root, key, false, &entry->children[0], &entry->children[1]);
    return *root = entry;
}

void ordered_remove(struct ordered_entry **root, ordered_key first, ordered_key last,
                    void (*visit)(const struct ordered_entry *, void *), void *context)
{
    while (*root && ((*root)->key < first || (*root)->key > last))
        root = &(*root)->children[(*root)->key < first];
    struct ordered_entry *low, *rest, *inside, *high;
    split(*root, first, false, &low, &rest);
    split(rest, last, true, &inside, &high);
    join(root, low, high);
    while (inside) {
        struct ordered_entry *entry = inside, *lower = entry->children[0];
        if (lower) {
            entry->children[0] = lower->children[1];
            lower->children[1] = entry;
            inside = lower;
        } else {
            inside = entry->children[1];
            visit(entry, context);
            give_back(entry);
        }
    }
}
