/* A flat hash table from a trace's 64-bit ids to values that are not 0. It starts as {0}. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct id_map {
    struct id_slot {
        uint64_t id;
        union {
            uintptr_t number; /* 0 in a free slot */
            void *pointer;
        };
    } * slots;
    size_t size, count; /* the size is 0 or a power of two */
    uint64_t seed;      /* so that no file can choose ids that collide */
};

void id_map_clear(struct id_map *map);
/* Adds the entry, or replaces the one with its id. */
void id_map_put(struct id_map *map, struct id_slot entry);
void id_map_remove(struct id_map *map, uint64_t id);

/* For a map that owns its pointers: the id's, which is `size` new zero bytes if it had none. */
void *id_map_obtain(struct id_map *map, uint64_t id, size_t size);
void id_map_clear_owned(struct id_map *map);

static inline size_t id_map_home(const struct id_map *map, uint64_t id)
{
    return ((id ^ map->seed) * 0x9e3779b97f4a7c15) >> (__builtin_clzll(map->size) + 1);
}

/* The slot that has the id, or the free one where it belongs. The size must not be 0. */
static inline struct id_slot *id_map_slot(const struct id_map *map, uint64_t id)
{
    size_t at = id_map_home(map, id);
    while (map->slots[at].id != id && map->slots[at].number)
        at = (at + 1) & (map->size - 1);
    return &map->slots[at];
}

/* The value is 0 or NULL if the id is absent. */
static inline struct id_slot id_map_get(const struct id_map *map, uint64_t id)
{
    return map->size ? *id_map_slot(map, id) : (struct id_slot){0};
}
