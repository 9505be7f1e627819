/* Every path that a run has named, as one tree of components. Paths never move and never die. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Twice what fits in PATH_MAX. It bounds every recursion over the tree. */
#define PATH_MOST_COMPONENTS 4096

enum presence {
    PRESENCE_UNKNOWN,
    PRESENCE_ABSENT,
    PRESENCE_PRESENT,
};

struct path {
    struct path *parent; /* the root's is the root */
    struct path *first_child, *next_sibling;
    uint32_t index; /* above its parent's */
    uint32_t name_length;
    uint16_t depth;
    bool in_proc; /* /proc or below, where this process sees other things than the command did */

    /* These belong to history.h. */
    uint8_t presence;
    uint32_t missed_in, no_link_in; /* the epoch in which that was last found to be so */
    struct file *file;              /* what is here, or was here last; or NULL */
    struct file *original;          /* what was here before the run; or NULL */

    /* These belong to touches.h. */
    uint32_t ways, last_touch;

    char name[];
};

struct paths {
    struct path *root;
    GPtrArray *all; /* by index */
    bool too_deep;  /* a path was cut at PATH_MOST_COMPONENTS */
    struct path_slot *slots;
    uint32_t slot_mask;
    uint64_t seed;
    GPtrArray *blocks;
    char *room;
    size_t room_size;
};

void paths_init(struct paths *paths);
void paths_clear(struct paths *paths);

/* Zeroed memory that lasts as long as the paths. */
void *paths_allocate(struct paths *paths, size_t size);
const char *paths_keep_string(struct paths *paths, const char *string);

/* The first gives NULL for a child that nobody has named; the second adds it. */
struct path *paths_find(const struct paths *paths, const struct path *parent, const char *name,
                        size_t length);
struct path *paths_child(struct paths *paths, struct path *parent, const char *name, size_t length);

/* The child of `parent` that has the same name as `model`. */
static inline struct path *paths_namesake(struct paths *paths, struct path *parent,
                                          const struct path *model)
{
    return paths_child(paths, parent, model->name, model->name_length);
}

/* Whether `path` is `top` or lies below it. */
bool path_is_within(const struct path *path, const struct path *top);

/* Sets `text` to the absolute path, and returns its characters. */
const char *path_spell(const struct path *path, GString *text);
