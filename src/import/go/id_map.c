#include "import/go/id_map.h"

#include <glib.h>

enum {
    FIRST_SIZE = 256,
};

void id_map_clear(struct id_map *map)
{
    g_free(map->slots);
    *map = (struct id_map){0};
}

static void grow(struct id_map *map)
{
    struct id_map old = *map;
    map->size = MAX(2 * old.size, FIRST_SIZE);
    map->slots = g_new0(struct id_slot, map->size);
    map->seed = (uint64_t)g_random_int() << 32 | g_random_int();
    for (size_t i = 0; i < old.size; i++)
        if (old.slots[i].number)
            *id_map_slot(map, old.slots[i].id) = old.slots[i];
    id_map_clear(&old);
}

void id_map_put(struct id_map *map, struct id_slot entry)
{
    if (4 * map->count >= map->size)
        grow(map);
    struct id_slot *slot = id_map_slot(map, entry.id);
    map->count += !slot->number;
    *slot = entry;
}

/* Later entries move up into the gap, so that removals leave nothing behind. */
void id_map_remove(struct id_map *map, uint64_t id)
{
    if (!id_map_get(map, id).number)
        return;
    size_t mask = map->size - 1, gap = (size_t)(id_map_slot(map, id) - map->slots);
    for (size_t at = (gap + 1) & mask; map->slots[at].number; at = (at + 1) & mask) {
        if (((at - id_map_home(map, map->slots[at].id)) & mask) >= ((at - gap) & mask)) {
            map->slots[gap] = map->slots[at];
            gap = at;
        }
    }
    map->slots[gap] = (struct id_slot){0};
    map->count--;
}

void *id_map_obtain(struct id_map *map, uint64_t id, size_t size)
{
    void *pointer = id_map_get(map, id).pointer;
    if (!pointer) {
        pointer = g_malloc0(size);
        id_map_put(map, (struct id_slot){id, {.pointer = pointer}});
    }
    return pointer;
}

void id_map_clear_owned(struct id_map *map)
{
    for (size_t i = 0; i < map->size; i++)
        g_free(map->slots[i].pointer);
    id_map_clear(map);
}
