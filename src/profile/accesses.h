/*
 * The model of `proclens files`: one tree of paths, what is known of each, and which image touched
 * which, and how. The seven file profiles are stored once, for NO_IMAGE and snapshot 0, over that
 * tree; path_table_counts tells a process's share of one.
 *
 * Node 0 is `/`. Every other node is one component, whose frame is a FRAME_DIRECTORY or FRAME_FILE
 * with the component's raw bytes as its name; siblings differ in name. A path is where the kernel
 * ended up: it has no `.` or `..`, and no symbolic link before its end, as far as links could be
 * seen. A directory can have a row of its own besides its children's.
 *
 * Another system's paths hang from the same root: `C:\Users\a` is `/C:/Users/a`.
 */
#pragma once

#include <stdbool.h>

#include "profile/recording.h"
#include "wire/file_action.h"

/* In the order of profile_types. These numbers are stored in recordings. */
enum file_profile {
    FILES_INPUTS,
    FILES_OUTPUTS,
    FILES_SCRATCH,
    FILES_PROBED,
    FILES_MISSING,
    FILES_LISTED,
    FILES_EXECUTED,
    FILE_PROFILE_COUNT, /* also stands for a profile that is none of these */
};

const char *file_profile_name(enum file_profile profile);
enum file_profile file_profile_find(const char *name);

/* These bits are stored in recordings. */
enum access_way {
    ACCESS_READ = 1 << 0,  /* its content, or what a link says; interpreters and loaders too */
    ACCESS_WROTE = 1 << 1, /* changed its content */
    ACCESS_CREATED = 1 << 2,
    ACCESS_REMOVED = 1 << 3,
    ACCESS_RENAMED_FROM = 1 << 4, /* itself, or a directory above it */
    ACCESS_RENAMED_TO = 1 << 5,
    ACCESS_CHANGED = 1 << 6, /* mode, owner, times or attributes */
    ACCESS_PROBED = 1 << 7,
    ACCESS_MISSING = 1 << 8,
    ACCESS_LISTED = 1 << 9,
    ACCESS_EXECUTED = 1 << 10, /* passed to exec, with success */
    ACCESS_FOLLOWED = 1 << 11, /* as a symbolic link on the way */
    /* What it read, ran or followed was at this path before the run, whatever its name by then. */
    ACCESS_INPUT = 1 << 12,
};

#define ACCESS_ANY_READ (ACCESS_READ | ACCESS_EXECUTED | ACCESS_FOLLOWED)
#define ACCESS_ANY_WRITE                                                                           \
    (ACCESS_WROTE | ACCESS_CREATED | ACCESS_REMOVED | ACCESS_RENAMED_FROM | ACCESS_RENAMED_TO |    \
     ACCESS_CHANGED)

/* Such as "read, wrote". */
void access_ways_append(GString *out, uint32_t ways);

struct access {
    uint32_t image, node;
    uint32_t ways;
};

/* These bits are stored in recordings. */
enum path_flag {
    PATH_EXISTED = 1, /* known to have been there before the run */
    PATH_REMAINS = 2, /* there at the end, as far as the events tell */
    /* A directory with inputs below it, at any depth, and no other file from before the run. */
    PATH_READ_IN_FULL = 4,
};

/* Sizes are 0 for all but regular files, and METRIC_UNKNOWN where nobody could look. */
struct path_facts {
    int64_t size;     /* at the end; of scratch, when it was last seen */
    int64_t old_size; /* before the run, which is what `inputs` shows */
    uint32_t target;  /* a string: what a symbolic link says; of an input, before the run */
    uint8_t type;     /* enum file_type: of an input as it was read, else as it was last seen */
    uint8_t flags;
    uint8_t profiles; /* 1 << enum file_profile, for each that has the path */
};

static inline bool path_is_in(const struct path_facts *facts, enum file_profile profile)
{
    return facts->profiles & (1U << profile);
}

/* What the path adds to the `size` of a profile that has it. */
int64_t path_size(const struct path_facts *facts, enum file_profile profile);

/* A recording's access table, unpacked and checked. It borrows the recording. */
struct path_table {
    const struct recording *recording;
    uint32_t tree;            /* an index into the recording's trees */
    struct tree_nodes *nodes; /* `nodes->count` is the number of paths */
    struct path_facts *facts; /* one for each node */
    struct access *accesses;  /* by image, then by node; each pair once */
    size_t access_count;
};

static inline bool recording_has_accesses(const struct recording *recording)
{
    return recording->access_tables->len > 0;
}

/* It is an error if the recording has no access table. */
struct path_table *path_table_new(const struct recording *recording, GError **error);
void path_table_free(struct path_table *table);
DEFINE_OWNED(path_table)

/* A node's last component, which is "" for the root; and its absolute path. Both are untrusted. */
const char *path_table_name(const struct path_table *table, uint32_t node);
void path_table_append_path(const struct path_table *table, uint32_t node, GString *out);
char *path_table_path(const struct path_table *table, uint32_t node);

/* The accesses of one image, which lie together. */
const struct access *path_table_accesses(const struct path_table *table, uint32_t image,
                                         size_t *count);

/* Whether this access is one of those that put its path in the profile. */
bool path_table_counts(const struct path_table *table, const struct access *access,
                       enum file_profile profile);

/* Adds the access table and the seven profiles. The tree and the images are there already. */
void recording_add_accesses(struct recording *recording, uint32_t tree,
                            const struct path_facts *facts, const struct access *accesses,
                            size_t access_count);
