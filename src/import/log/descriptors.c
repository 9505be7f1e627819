#include "import/log/descriptors.h"

#include "import/log/paths.h"

struct descriptor {
    int number;
    bool closes_on_exec;
    char *path;
};

struct descriptors {
    unsigned users;
    GHashTable *table; /* of struct descriptor, whose number is the key */
};

static void free_descriptor(void *descriptor)
{
    g_free(((struct descriptor *)descriptor)->path);
    g_free(descriptor);
}

static void put(struct descriptors *descriptors, struct descriptor descriptor)
{
    g_hash_table_add(descriptors->table, g_memdup2(&descriptor, sizeof descriptor));
}

static bool next(GHashTableIter *iterator, struct descriptor **descriptor)
{
    return g_hash_table_iter_next(iterator, (void **)descriptor, NULL);
}

static GHashTableIter iterate(const struct descriptors *descriptors)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, descriptors->table);
    return iterator;
}

struct descriptors *descriptors_new(void)
{
    struct descriptors *descriptors = g_new0(struct descriptors, 1);
    descriptors->table = g_hash_table_new_full(g_int_hash, g_int_equal, free_descriptor, NULL);
    return descriptors_share(descriptors);
}

struct descriptors *descriptors_share(struct descriptors *descriptors)
{
    descriptors->users++;
    return descriptors;
}

struct descriptors *descriptors_copy(const struct descriptors *descriptors, bool is_for_exec)
{
    struct descriptors *copy = descriptors_new();
    struct descriptor *each;
    for (GHashTableIter all = iterate(descriptors); next(&all, &each);)
        if (!is_for_exec || !each->closes_on_exec)
            put(copy,
                (struct descriptor){each->number, each->closes_on_exec, g_strdup(each->path)});
    return copy;
}

void descriptors_release(struct descriptors *descriptors)
{
    if (--descriptors->users)
        return;
    g_hash_table_unref(descriptors->table);
    g_free(descriptors);
}

const char *descriptors_path(const struct descriptors *descriptors, int number)
{
    const struct descriptor *descriptor = g_hash_table_lookup(descriptors->table, &number);
    return descriptor ? descriptor->path : NULL;
}

void descriptors_open(struct descriptors *descriptors, int number, const struct file_name *name,
                      bool closes_on_exec)
{
    if (name)
        put(descriptors, (struct descriptor){number, closes_on_exec, path_join(name)});
    else
        g_hash_table_remove(descriptors->table, &number);
}

void descriptors_duplicate(struct descriptors *descriptors, int from, int to, bool closes_on_exec)
{
    struct file_name name = {.path = descriptors_path(descriptors, from)};
    if (from != to)
        descriptors_open(descriptors, to, name.path ? &name : NULL, closes_on_exec);
}

void descriptors_close(struct descriptors *descriptors, int first, int last)
{
    /* A log can show one thread's close after the open in which another got that number again. */
    if (descriptors->users > 1)
        return;
    if (first == last) {
        g_hash_table_remove(descriptors->table, &first);
        return;
    }
    struct descriptor *each;
    for (GHashTableIter all = iterate(descriptors); next(&all, &each);)
        if (first <= each->number && each->number <= last)
            g_hash_table_iter_remove(&all);
}

void descriptors_set_close_on_exec(struct descriptors *descriptors, int first, int last,
                                   bool closes_on_exec)
{
    struct descriptor *each;
    for (GHashTableIter all = iterate(descriptors); next(&all, &each);)
        if (first <= each->number && each->number <= last)
            each->closes_on_exec = closes_on_exec;
}

void descriptors_follow_rename(struct descriptors *descriptors, const char *from, const char *to)
{
    struct descriptor *each;
    for (GHashTableIter all = iterate(descriptors); next(&all, &each);)
        path_follow_rename(&each->path, from, to);
}
