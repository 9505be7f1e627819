#include "builds/judge.h"

#include <stdlib.h>

#include "builds/depfile.h"
#include "builds/exempt.h"

struct judge {
    const struct path_table *table;
    GHashTable *makers;   /* from node to the steps that made it */
    GHashTable *visitors; /* from a directory that a step made to the steps that found it there */
    GHashTable *by_tools; /* the nodes that a tool made itself, such as response files */
    GPtrArray *projects;  /* the directories of the builds */
};

/* What a step's rule depends on: in all, and already before any depfile is written. */
struct reach {
    GHashTable *known, *declared;
};

static void add_step_to(GHashTable *steps_by_node, uint32_t node, struct step *step)
{
    GPtrArray *steps = g_hash_table_lookup(steps_by_node, GUINT_TO_POINTER(node));
    if (!steps)
        g_hash_table_insert(steps_by_node, GUINT_TO_POINTER(node), steps = g_ptr_array_new());
    if (!steps->len || steps->pdata[steps->len - 1] != step)
        g_ptr_array_add(steps, step);
}

static const GPtrArray *makers_of(const struct judge *judge, uint32_t node)
{
    return g_hash_table_lookup(judge->makers, GUINT_TO_POINTER(node));
}

static uint32_t parent_of(const struct judge *judge, uint32_t node)
{
    return judge->table->nodes->node[node].parent;
}

static void add_maker(struct judge *judge, struct step *step)
{
    for (struct touch_walk walk = touch_walk_start(step->touched);
         touch_walk_next(&walk, ACCESS_MADE);)
        add_step_to(judge->makers, walk.node, step);
}

static void add_visitor(struct judge *judge, struct step *step)
{
    for (struct touch_walk walk = touch_walk_start(step->touched);
         touch_walk_next(&walk, ACCESS_MADE | ACCESS_PROBED);) {
        if (judge->table->facts[walk.node].type == FILE_TYPE_DIRECTORY &&
            makers_of(judge, walk.node))
            add_step_to(judge->visitors, walk.node, step);
        if ((walk.ways & ACCESS_MADE) && makers_of(judge, parent_of(judge, walk.node)))
            add_step_to(judge->visitors, parent_of(judge, walk.node), step);
    }
}

static void add_build(struct judge *judge, const struct build *build)
{
    char *directory = realpath(build->invocation->directory, NULL);
    if (directory)
        g_ptr_array_add(judge->projects, directory);
    for (struct touch_walk walk = touch_walk_start(build->touched);
         touch_walk_next(&walk, ACCESS_MADE);)
        g_hash_table_add(judge->by_tools, GUINT_TO_POINTER(walk.node));
    for (size_t i = 0; i < build->steps->len; i++)
        add_maker(judge, build->steps->pdata[i]);
}

struct judge *judge_new(const struct path_table *table, const GPtrArray *builds)
{
    struct judge *judge = g_new(struct judge, 1);
    *judge = (struct judge){
        .table = table,
        .makers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        .visitors = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        .by_tools = g_hash_table_new(NULL, NULL),
        .projects = g_ptr_array_new_with_free_func(free),
    };
    for (size_t i = 0; i < builds->len; i++)
        add_build(judge, builds->pdata[i]);
    for (size_t i = 0; i < builds->len; i++) {
        const struct build *build = builds->pdata[i];
        for (size_t j = 0; j < build->steps->len; j++)
            add_visitor(judge, build->steps->pdata[j]);
    }
    return judge;
}

void judge_free(struct judge *judge)
{
    g_hash_table_unref(judge->makers);
    g_hash_table_unref(judge->visitors);
    g_hash_table_unref(judge->by_tools);
    g_ptr_array_unref(judge->projects);
    g_free(judge);
}

static bool is_same_rule(const struct step *one, const struct step *other)
{
    for (size_t i = 0; i < one->targets->len; i++)
        if (g_ptr_array_find(other->targets, one->targets->pdata[i], NULL))
            return true;
    return one == other;
}

static bool has_rule_of(GHashTable *targets, const struct step *step)
{
    for (size_t i = 0; step && i < step->targets->len; i++)
        if (g_hash_table_contains(targets, step->targets->pdata[i]))
            return true;
    return false;
}

/* The step of `build` that `step` is, or is part of; else NULL. */
static const struct step *step_within(const struct step *step, const struct build *build)
{
    while (step && step->build != build)
        step = step->build->above;
    return step;
}

/* For steps of different builds: whether the build above both has the reader wait for the maker. */
static bool is_ordered_from_above(const struct step *reader, const struct step *maker)
{
    while (reader && !step_within(maker, reader->build))
        reader = reader->build->above;
    if (!reader)
        return true;
    maker = step_within(maker, reader->build);
    if (!reader->targets->len || !maker->targets->len || is_same_rule(reader, maker))
        return true;
    g_autoptr(GHashTable) before = graph_reach(reader->build->graph, reader->targets, false);
    return has_rule_of(before, maker);
}

/* Fills in the finding's maker and whether it is a race. Returns whether it is a finding at all. */
static bool weigh(const struct step *step, const struct reach *reach, const struct step *maker,
                  struct finding *finding)
{
    const struct target *rule = step->targets->pdata[0];
    const struct target *file = graph_find(step->build->graph, finding->path);
    const struct step *local_maker = step_within(maker, step->build);
    bool is_declared = g_hash_table_contains(reach->declared, file);
    if (local_maker)
        finding->is_race =
            !(is_declared && file->has_recipe) && !has_rule_of(reach->declared, local_maker);
    else if (maker)
        finding->is_race = !is_ordered_from_above(step, maker);
    else
        finding->is_race = file && file->has_recipe && !is_declared;

    if (maker && maker->targets->len)
        finding->maker = ((const struct target *)maker->targets->pdata[0])->name;
    else if (file && file->has_recipe)
        finding->maker = file->name;
    bool is_known =
        g_hash_table_contains(reach->known, file) || has_rule_of(reach->known, local_maker);
    return finding->is_race || !(is_known || rule->always_runs);
}

/* Whether the step's own rule made the file; or something that is no rule, such as $(shell). */
static bool is_own(const struct step *step, const GPtrArray *makers)
{
    for (size_t i = 0; makers && i < makers->len; i++) {
        const struct step *maker = step_within(makers->pdata[i], step->build);
        if (maker && (!maker->targets->len || is_same_rule(step, maker)))
            return true;
    }
    return false;
}

/* A use other than reading the content can only be a race: a later change to it does no harm. */
static void judge_use(const struct judge *judge, const struct step *step, const struct reach *reach,
                      uint32_t node, const char *use, struct undeclared *result)
{
    const GPtrArray *makers = makers_of(judge, node);
    if (is_own(step, makers) || g_hash_table_contains(judge->by_tools, GUINT_TO_POINTER(node)))
        return;
    g_autofree char *path = path_table_path(judge->table, node);
    if (path_is_exempt(judge->projects, path) || (makers && depfile_is_named_like_one(path)))
        return;
    const struct target *rule = step->targets->pdata[0];
    struct finding finding = {.path = path, .use = use, .rule = rule->name};
    if (!weigh(step, reach, makers ? makers->pdata[0] : NULL, &finding) ||
        !(finding.is_race || g_str_equal(use, "read")))
        return;
    g_autofree char *command = step_command(step);
    g_autofree char *place = g_canonicalize_filename(step->build->invocation->directory, "/");
    finding.command = command;
    finding.directory = place;
    undeclared_add(result, finding);
}

/* Whether the step saw to the directory itself, or comes after one that made it or found it. */
static bool can_count_on(const struct judge *judge, const struct step *step,
                         const struct reach *reach, uint32_t directory)
{
    if (touched_ways(step->touched, directory) & (ACCESS_MADE | ACCESS_PROBED))
        return true;
    const GPtrArray *visitors = g_hash_table_lookup(judge->visitors, GUINT_TO_POINTER(directory));
    for (size_t i = 0; visitors && i < visitors->len; i++) {
        const struct step *visitor = visitors->pdata[i];
        const struct step *local = step_within(visitor, step->build);
        if (visitor != step && (local ? !local->targets->len || has_rule_of(reach->declared, local)
                                      : is_ordered_from_above(step, visitor)))
            return true;
    }
    return false;
}

/* ninja makes the directories of a rule's outputs, and make leaves that to the rules. */
static bool lacks_directory(const struct judge *judge, const struct step *step,
                            const struct reach *reach, uint32_t node)
{
    uint32_t directory = parent_of(judge, node);
    if (step->build->invocation->tool != TOOL_MAKE ||
        judge->table->facts[node].type == FILE_TYPE_DIRECTORY ||
        !(makers_of(judge, directory) || step->has_failed))
        return false;
    if (!makers_of(judge, directory) && (judge->table->facts[directory].flags & PATH_EXISTED))
        return false;
    g_autofree char *path = path_table_path(judge->table, node);
    return g_ptr_array_find(step->targets, graph_find(step->build->graph, path), NULL) &&
           !can_count_on(judge, step, reach, directory);
}

/* Compilers look for many files in vain, so that counts only in a step that then failed. */
static void judge_touch(const struct judge *judge, const struct step *step,
                        const struct reach *reach, const struct touch_walk *touch,
                        struct undeclared *result)
{
    enum file_type type = judge->table->facts[touch->node].type;
    bool was_missed = step->has_failed && touch->ways == ACCESS_MISSING;
    if ((touch->ways & (ACCESS_READ | ACCESS_EXECUTED)) &&
        (type == FILE_TYPE_REGULAR || type == FILE_TYPE_UNKNOWN))
        judge_use(judge, step, reach, touch->node, "read", result);
    else if ((touch->ways & ACCESS_FOLLOWED) && makers_of(judge, touch->node))
        judge_use(judge, step, reach, touch->node, "followed", result);
    else if (was_missed)
        judge_use(judge, step, reach, touch->node, "did not find", result);
    if ((was_missed || (touch->ways & ACCESS_MADE)) &&
        lacks_directory(judge, step, reach, touch->node))
        judge_use(judge, step, reach, parent_of(judge, touch->node), "writes into", result);
}

void judge_step(const struct judge *judge, const struct step *step, struct undeclared *result)
{
    g_autoptr(GHashTable) known = graph_reach(step->build->graph, step->targets, true);
    g_autoptr(GHashTable) declared = graph_reach(step->build->graph, step->targets, false);
    for (struct touch_walk walk = touch_walk_start(step->touched);
         touch_walk_next(&walk, ACCESS_ANY_READ | ACCESS_MADE | ACCESS_MISSING);)
        judge_touch(judge, step, &(struct reach){known, declared}, &walk, result);
}
