#include "files/paths.h"

enum {
    FIRST_SLOTS = 1024,
    BLOCK_SIZE = 256 * 1024,
};

/* The root is in no slot, so index 0 means a free one. */
struct path_slot {
    uint32_t hash, index;
};

void *paths_allocate(struct paths *paths, size_t size)
{
    size = (size + sizeof(void *) - 1) & -sizeof(void *);
    if (size > paths->room_size) {
        paths->room_size = MAX(size, BLOCK_SIZE);
        paths->room = g_malloc0(paths->room_size);
        g_ptr_array_add(paths->blocks, paths->room);
    }
    paths->room_size -= size;
    paths->room += size;
    return paths->room - size;
}

const char *paths_keep_string(struct paths *paths, const char *string)
{
    size_t size = strlen(string) + 1;
    return memcpy(paths_allocate(paths, size), string, size);
}

void paths_init(struct paths *paths)
{
    *paths = (struct paths){
        .all = g_ptr_array_new(),
        .slots = g_new0(struct path_slot, FIRST_SLOTS),
        .slot_mask = FIRST_SLOTS - 1,
        .seed = (uint64_t)g_get_real_time(),
        .blocks = g_ptr_array_new_with_free_func(g_free),
    };
    paths->root = paths_allocate(paths, sizeof *paths->root + 1);
    paths->root->parent = paths->root;
    g_ptr_array_add(paths->all, paths->root);
    paths_child(paths, paths->root, "proc", strlen("proc"))->in_proc = true;
}

void paths_clear(struct paths *paths)
{
    g_ptr_array_unref(paths->all);
    g_free(paths->slots);
    g_ptr_array_unref(paths->blocks);
}

static uint64_t mix(uint64_t bits)
{
    __uint128_t product = (__uint128_t)bits * 0x9e3779b97f4a7c15;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint32_t hash_name(const struct paths *paths, const struct path *parent, const char *name,
                          size_t length)
{
    uint64_t hash = mix(paths->seed + parent->index), word;
    for (; length >= sizeof word; name += sizeof word, length -= sizeof word) {
        memcpy(&word, name, sizeof word);
        hash = mix(hash ^ word);
    }
    for (word = 0; length; length--)
        word = word << 8 | (uint8_t)*name++;
    return (uint32_t)mix(hash ^ word);
}

/* The child's slot, or the free one that it would take. */
static struct path_slot *find_slot(const struct paths *paths, uint32_t hash,
                                   const struct path *parent, const char *name, size_t length)
{
    for (uint32_t at = hash;; at++) {
        struct path_slot *slot = &paths->slots[at & paths->slot_mask];
        if (!slot->index)
            return slot;
        if (slot->hash != hash)
            continue;
        const struct path *path = paths->all->pdata[slot->index];
        if (path->parent == parent && path->name_length == length &&
            memcmp(path->name, name, length) == 0)
            return slot;
    }
}

static void grow_slots(struct paths *paths)
{
    g_autofree struct path_slot *old = paths->slots;
    size_t old_count = (size_t)paths->slot_mask + 1;
    paths->slots = g_new0(struct path_slot, 2 * old_count);
    paths->slot_mask = (uint32_t)(2 * old_count - 1);
    for (size_t i = 0; i < old_count; i++) {
        if (!old[i].index)
            continue;
        uint32_t at = old[i].hash;
        while (paths->slots[at & paths->slot_mask].index)
            at++;
        paths->slots[at & paths->slot_mask] = old[i];
    }
}

struct path *paths_find(const struct paths *paths, const struct path *parent, const char *name,
                        size_t length)
{
    uint32_t hash = hash_name(paths, parent, name, length);
    uint32_t index = find_slot(paths, hash, parent, name, length)->index;
    return index ? paths->all->pdata[index] : NULL;
}

struct path *paths_child(struct paths *paths, struct path *parent, const char *name, size_t length)
{
    uint32_t hash = hash_name(paths, parent, name, length);
    struct path_slot *slot = find_slot(paths, hash, parent, name, length);
    if (slot->index)
        return paths->all->pdata[slot->index];
    if (parent->depth == PATH_MOST_COMPONENTS) {
        paths->too_deep = true;
        return parent;
    }
    struct path *path = paths_allocate(paths, sizeof *path + length + 1);
    *path = (struct path){
        .parent = parent,
        .next_sibling = parent->first_child,
        .index = paths->all->len,
        .name_length = (uint32_t)length,
        .depth = parent->depth + 1,
        .in_proc = parent->in_proc,
    };
    memcpy(path->name, name, length);
    parent->first_child = path;
    *slot = (struct path_slot){hash, path->index};
    g_ptr_array_add(paths->all, path);
    if (paths->all->len > paths->slot_mask / 2)
        grow_slots(paths);
    return path;
}

bool path_is_within(const struct path *path, const struct path *top)
{
    while (path->depth > top->depth)
        path = path->parent;
    return path == top;
}

const char *path_spell(const struct path *path, GString *text)
{
    if (path->depth > 1)
        path_spell(path->parent, text);
    else
        g_string_truncate(text, 0);
    g_string_append_c(text, '/');
    return g_string_append_len(text, path->name, path->name_length)->str;
}
