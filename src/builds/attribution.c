#include "builds/attribution.h"

#include "base/error.h"
#include "builds/depfile.h"
#include "builds/make.h"
#include "builds/ninja.h"

/* A recording has no environments. The first build gets ours, and the others what make exports. */
static char **environment_of(const struct build *build)
{
    if (!build->above)
        return g_get_environ();
    struct build *parent = build->above->build;
    if (!parent->exports) {
        g_auto(GStrv) inherited = environment_of(parent);
        if (parent->graph && parent->invocation->tool == TOOL_MAKE)
            parent->exports = make_exports(parent->invocation, inherited);
        if (!parent->exports)
            parent->exports = g_steal_pointer(&inherited);
    }
    return g_strdupv(parent->exports);
}

static struct graph *describe(const struct build *build, GError **error)
{
    const struct invocation *invocation = build->invocation;
    if (invocation->refusal) {
        fail(error, ERROR_FAILED, "%s", invocation->refusal);
        return NULL;
    }
    g_auto(GStrv) environment = environment_of(build);
    OWNED(graph) graph = graph_new(invocation->directory);
    gboolean answered = invocation->tool == TOOL_MAKE
                            ? make_describe(invocation, environment, graph, error)
                            : ninja_describe(invocation, environment, graph, error);
    return answered ? g_steal_pointer(&graph) : NULL;
}

static int compare_targets(const void *left, const void *right)
{
    return g_strcmp0((*(struct target *const *)left)->name, (*(struct target *const *)right)->name);
}

/* A command can differ from what the tool prints now, as with $?. Its outputs then tell. */
static void find_rule(struct step *step, const struct path_table *table)
{
    const struct graph *graph = step->build->graph;
    g_autofree char *command = step_command(step);
    struct target *target = *command ? graph_find_command(graph, command) : NULL;
    if (target && target->is_described) {
        g_ptr_array_add(step->targets, target);
        return;
    }
    for (struct touch_walk walk = touch_walk_start(step->touched);
         touch_walk_next(&walk, ACCESS_MADE);) {
        g_autofree char *path = path_table_path(table, walk.node);
        target = graph_find(graph, path);
        if (target && target->has_recipe && target->is_described &&
            table->facts[walk.node].type != FILE_TYPE_DIRECTORY)
            g_ptr_array_add(step->targets, target);
    }
    g_ptr_array_sort(step->targets, compare_targets);
}

/* CMake merges depfiles into its makefiles only when the next build starts. */
static bool is_run_by_cmake(const struct invocation *invocation)
{
    return invocation->files->len &&
           g_str_has_suffix(invocation->files->pdata[0], ".dir/build.make");
}

static void account_for_depfile(const struct step *step, uint32_t node, const char *path)
{
    const struct build *build = step->build;
    struct target *target = step->targets->pdata[0];
    bool is_included =
        g_ptr_array_find(build->graph->makefiles, graph_find(build->graph, path), NULL);
    /* ninja's tools leave out a depfile that is not in its log, but the recording saw it look. */
    bool is_used = build->invocation->tool == TOOL_NINJA ? touched_ways(build->touched, node) != 0
                                                         : is_run_by_cmake(build->invocation);
    if (!is_included && !is_used)
        return;
    g_autoptr(GPtrArray) prerequisites = depfile_read(build->graph, path);
    for (size_t i = 0; i < prerequisites->len; i++) {
        /* make lists it once more if a makefile declares it as well. */
        if (!is_included || g_ptr_array_remove(target->declared, prerequisites->pdata[i]))
            g_ptr_array_add(target->discovered, prerequisites->pdata[i]);
    }
}

static void account_for_depfiles(const struct step *step, const struct path_table *table)
{
    for (struct touch_walk walk = touch_walk_start(step->touched);
         touch_walk_next(&walk, ACCESS_MADE);) {
        g_autofree char *path = path_table_path(table, walk.node);
        if (depfile_is_named_like_one(path))
            account_for_depfile(step, walk.node, path);
    }
}

gboolean build_attribute(struct build *build, const struct path_table *table, GError **error)
{
    build->graph = describe(build, error);
    for (size_t i = 0; build->graph && i < build->steps->len; i++) {
        struct step *step = build->steps->pdata[i];
        find_rule(step, table);
        if (step->targets->len)
            account_for_depfiles(step, table);
    }
    return build->graph != NULL;
}
