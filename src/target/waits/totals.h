/* Sums by key. They are a cache of the tracer's: a key that needs a slot pushes another one out. */
#pragma once

#include "target/waits/state.h"

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, TOTAL_TABLES *TOTAL_BUCKETS);
    __type(key, uint32_t);
    __type(value, struct total_bucket);
} totals SEC(".maps");

#define KEY_WORDS (sizeof(struct trace_key) / 8)

INLINE bool keys_are_equal(const struct trace_key *a, const struct trace_key *b)
{
    uint64_t difference = 0;
    for (size_t i = 0; i < KEY_WORDS; i++)
        difference |= ((const uint64_t *)a)[i] ^ ((const uint64_t *)b)[i];
    return !difference;
}

GLOBAL int total_evict(struct trace_total *total)
{
    if (!total)
        return 0;
    struct total_event event = {EVENT_TOTAL, *total};
    if (!send(&event, sizeof event, false)) {
        struct trace_amount *lost = &control.lost[at_most(total->key.kind, TOTAL_KIND_COUNT - 1)];
        __sync_fetch_and_add(&lost->delay, total->amount.delay);
        __sync_fetch_and_add(&lost->ready, total->amount.ready);
        __sync_fetch_and_add(&lost->count, total->amount.count);
    }
    return 0;
}

INLINE int total_add(const struct trace_key *key, uint64_t delay, uint64_t ready)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < KEY_WORDS; i++)
        hash = trace_mix(hash, ((const uint64_t *)key)[i]);
    uint32_t index = hash % TOTAL_BUCKETS + (key->kind == TOTAL_CALLS ? TOTAL_BUCKETS : 0);
    struct total_bucket *bucket = bpf_map_lookup_elem(&totals, &index);
    if (!bucket)
        return 0;
    for (size_t i = 0; i < TOTAL_WAYS; i++) {
        struct trace_total *slot = &bucket->slots[i];
        if (!slot->amount.count)
            slot->key = *key;
        else if (!keys_are_equal(&slot->key, key))
            continue;
        slot->amount.delay += delay;
        slot->amount.ready += ready;
        slot->amount.count++;
        return 0;
    }
    struct trace_total *slot = &bucket->slots[bpf_get_prandom_u32() % TOTAL_WAYS];
    total_evict(slot);
    *slot = (struct trace_total){*key, {delay, ready, 1}};
    return 0;
}
