/*
 * A hash table with chains. An entry never leaves its chain, and is used again when it is free. So
 * there is no lock, and memory follows the blocks that live at one time, not their addresses.
 */
#include "target/heap/samples.h"

#define BUCKETS 2048

struct link {
    const void *pointer; /* NULL if the entry is free */
    struct link *next;
    struct heap_sample *entry;
};

uint64_t sample_rate;
uint8_t sample_filter[1 << FILTER_BITS];

static struct link *buckets[BUCKETS];

void filter_watch(const void *pointer, int change)
{
    uint8_t *entry = filter_entry(pointer), count;
    do
        count = acquire(*entry);
    while (count != UINT8_MAX && !__sync_bool_compare_and_swap(entry, count, count + change));
}

static struct link **bucket_of(const void *pointer)
{
    return &buckets[scramble((uintptr_t)pointer >> 4) % BUCKETS];
}

static RARE struct link *add_link(const void *pointer)
{
    enum {
        BATCH = 128
    };
    static struct link *supply;
    static size_t left;
    LOCKED;
    if (!left && (supply = private_take(BATCH * sizeof *supply)))
        left = BATCH;
    uint32_t index = left ? table_add(HEAP_SAMPLES) : 0;
    if (!index)
        return NULL;
    struct link *link = &supply[--left], **bucket = bucket_of(pointer);
    *link = (struct link){pointer, *bucket, table_at(HEAP_SAMPLES, index)};
    publish(*bucket, link);
    return link;
}

bool samples_put(struct heap_sample sample)
{
    const void *pointer = (const void *)sample.address;
    struct link *link = acquire(*bucket_of(pointer));
    while (link &&
           (acquire(link->pointer) || !__sync_bool_compare_and_swap(&link->pointer, NULL, pointer)))
        link = link->next;
    if (!link && !(link = add_link(pointer)))
        return false;
    *link->entry = sample;
    filter_watch(pointer, 1);
    return true;
}

bool samples_take(const void *pointer, struct heap_sample *sample)
{
    struct link *link = acquire(*bucket_of(pointer));
    while (link && acquire(link->pointer) != pointer)
        link = link->next;
    if (!link)
        return false;
    *sample = *link->entry;
    link->entry->address = 0;
    publish(link->pointer, NULL);
    filter_watch(pointer, -1);
    return true;
}
