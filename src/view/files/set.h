/*
 * view/files/ shows the file profiles. All its views start from a file set: the paths of a query's
 * recordings and of its base in one tree, where each path is one entry however many processes and
 * recordings touched it. Entry 0 is `/`, and a parent comes before its children.
 */
#pragma once

#include "view/selection.h"

#define NO_ENTRY UINT32_MAX

struct file_entry {
    const char *name;   /* the last component; untrusted */
    const char *target; /* of a symbolic link; else "" */
    const char *alias;  /* a variable's name; "" for the root directory; else NULL */
    struct path_facts facts;
    int64_t base_size;
    uint32_t parent;
    /* Sets of profiles. Those in `facts` are of all processes, whatever the query says. */
    uint8_t touched;   /* due to the chosen processes */
    uint8_t kept;      /* the same, or 0 if an option drops the path */
    uint8_t base_kept; /* `kept` for the base */
    bool blacklisted;  /* by -b */
};

/* One of the recordings that are shown. */
struct file_source {
    struct path_table *table;
    uint32_t *entries; /* for each node of the table */
    bool *images;      /* for each image, whether the query chooses it */
};

/* It borrows the query and its recordings. */
struct file_set {
    const struct query *query;
    unsigned wanted; /* the profiles to show */
    struct file_entry *entries;
    uint32_t count;
    uint32_t root; /* the entry of --root-dir, else NO_ENTRY */
    struct file_source *sources;
    size_t source_count;
    GStringChunk *text;
};

struct file_set *file_set_new(const struct selection *selection, unsigned wanted, GError **error);
void file_set_free(struct file_set *set);
DEFINE_OWNED(file_set)

/* Whether the path is in a profile to show, and not in the base's. */
static inline bool file_set_has(const struct file_set *set, uint32_t entry)
{
    return (set->entries[entry].kept & set->wanted) &&
           !(set->entries[entry].base_kept & set->wanted);
}

/* The size that a path has in the first of these profiles. */
static inline int64_t file_facts_size(const struct path_facts *facts, unsigned profiles)
{
    return path_size(facts, g_bit_nth_lsf(profiles, -1));
}

struct file_amount {
    int64_t size, count;
};

/* What the path adds to these profiles, less what it adds to the base's. */
struct file_amount file_entry_amount(const struct file_entry *entry, unsigned profiles);

static inline void file_amount_add(struct file_amount *sum, struct file_amount amount)
{
    *sum = (struct file_amount){metric_add(sum->size, amount.size), sum->count + amount.count};
}

/* Whether the access is one of a chosen image that puts its path in a profile to show. */
bool file_set_counts(const struct file_set *set, const struct file_source *source,
                     const struct access *access);
