#include "builds/graph.h"

#include <stdlib.h>
#include <string.h>

static void target_free(void *item)
{
    struct target *target = item;
    g_free(target->name);
    g_free(target->path);
    g_ptr_array_unref(target->declared);
    g_ptr_array_unref(target->discovered);
    g_free(target);
}

struct graph *graph_new(const char *directory)
{
    struct graph *graph = g_new(struct graph, 1);
    *graph = (struct graph){
        .directory = g_strdup(directory),
        .targets = g_ptr_array_new_with_free_func(target_free),
        .makefiles = g_ptr_array_new(),
        .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .by_path = g_hash_table_new(g_str_hash, g_str_equal),
        .by_command = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return graph;
}

void graph_free(struct graph *graph)
{
    g_hash_table_unref(graph->by_name);
    g_hash_table_unref(graph->by_path);
    g_hash_table_unref(graph->by_command);
    g_ptr_array_unref(graph->makefiles);
    g_ptr_array_unref(graph->targets);
    g_free(graph->directory);
    g_free(graph);
}

struct target *graph_add_junction(struct graph *graph)
{
    struct target *target = g_new(struct target, 1);
    *target = (struct target){.declared = g_ptr_array_new(), .discovered = g_ptr_array_new()};
    g_ptr_array_add(graph->targets, target);
    return target;
}

/* The path as a recording has it. The file itself may be gone. */
static char *locate(const char *directory, const char *name)
{
    g_autofree char *whole = g_build_filename(name[0] == '/' ? "/" : directory, name, NULL);
    g_autofree char *parent = g_path_get_dirname(whole);
    g_autofree char *last = g_path_get_basename(whole);
    g_autofree char *real_parent = realpath(parent, NULL);
    return real_parent ? g_canonicalize_filename(last, real_parent)
                       : g_canonicalize_filename(whole, "/");
}

static struct target *target_at(struct graph *graph, const char *path, const char *name)
{
    struct target *target = graph_find(graph, path);
    if (target)
        return target;
    target = graph_add_junction(graph);
    target->name = g_strdup(name);
    target->path = g_strdup(path);
    g_hash_table_insert(graph->by_path, target->path, target);
    return target;
}

struct target *graph_target(struct graph *graph, const char *name)
{
    struct target *target = g_hash_table_lookup(graph->by_name, name);
    if (target)
        return target;
    g_autofree char *path = locate(graph->directory, name);
    target = target_at(graph, path, name);
    g_hash_table_insert(graph->by_name, g_strdup(name), target);
    g_autofree char *end = g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? realpath(path, NULL) : NULL;
    if (end)
        g_ptr_array_add(target->declared, target_at(graph, end, end));
    return target;
}

struct target *graph_find(const struct graph *graph, const char *path)
{
    return g_hash_table_lookup(graph->by_path, path);
}

/* make runs a simple command without a shell, so its words have lost their quotes. */
static char *command_key(const char *command)
{
    GString *key = g_string_new(NULL);
    for (; *command; command++)
        if (!strchr(" \t\n\\'\"", *command))
            g_string_append_c(key, *command);
    return g_string_free(key, FALSE);
}

void graph_add_command(struct graph *graph, struct target *target, const char *command)
{
    char *key = command_key(command);
    void *known;
    bool is_shared =
        g_hash_table_lookup_extended(graph->by_command, key, NULL, &known) && known != target;
    g_hash_table_insert(graph->by_command, key, is_shared ? NULL : target);
}

struct target *graph_find_command(const struct graph *graph, const char *command)
{
    g_autofree char *key = command_key(command);
    return g_hash_table_lookup(graph->by_command, key);
}

GHashTable *graph_reach(const struct graph *graph, const GPtrArray *roots, bool with_discovered)
{
    GHashTable *reached = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) pending = g_ptr_array_copy(graph->makefiles, NULL, NULL);
    g_ptr_array_extend(pending, (GPtrArray *)roots, NULL, NULL);
    while (pending->len) {
        struct target *target = g_ptr_array_steal_index(pending, pending->len - 1);
        if (!g_hash_table_add(reached, target))
            continue;
        g_ptr_array_extend(pending, target->declared, NULL, NULL);
        if (with_discovered)
            g_ptr_array_extend(pending, target->discovered, NULL, NULL);
    }
    return reached;
}
