#include "view/live_stacks.h"

#include "base/error.h"
#include "view/selection.h"

struct call {
    uint64_t address;
    uint32_t caller, stack;
};

static guint hash_call(const void *key)
{
    const struct call *call = key;
    return (guint)((call->address * 0x9e3779b97f4a7c15) >> 32) + call->caller;
}

static gboolean same_call(const void *left, const void *right)
{
    const struct call *a = left, *b = right;
    return a->address == b->address && a->caller == b->caller;
}

struct live_stacks *live_stacks_new(const struct recording *recording, uint32_t image)
{
    struct live_stacks *stacks = g_new(struct live_stacks, 1);
    *stacks = (struct live_stacks){
        recording,
        image,
        g_array_new(FALSE, TRUE, sizeof(struct live_stack)),
        g_hash_table_new_full(hash_call, same_call, g_free, NULL),
        g_new0(const struct module_place *, recording->frames.modules->len),
    };
    g_array_set_size(stacks->list, 1);
    for (size_t i = 0; i < recording->module_places->len; i++) {
        const struct module_place *place =
            &g_array_index(recording->module_places, struct module_place, i);
        if (place->image == image)
            stacks->places[place->module] = place;
    }
    return stacks;
}

void live_stacks_free(struct live_stacks *stacks)
{
    g_array_unref(stacks->list);
    g_hash_table_unref(stacks->index);
    g_free(stacks->places);
    g_free(stacks);
}

/* Moves `stack` on to the one in which it calls this frame. A label has no address to add. */
static gboolean extend(struct live_stacks *stacks, uint32_t index, uint32_t *stack, GError **error)
{
    const struct frames *frames = &stacks->recording->frames;
    const struct frame *frame = frames_get(frames, index);
    if (!frame->module)
        return TRUE;
    const struct module_place *place = stacks->places[frame->module];
    if (!place)
        return fail(error, ERROR_FAILED, "%s does not say where %s was loaded; record it again",
                    source_of(stacks->recording),
                    frames_string(frames, frames_module(frames, frame->module)->path));
    struct call call = {place->bias + frame->address + 1, *stack, stacks->list->len};
    const struct call *known = g_hash_table_lookup(stacks->index, &call);
    *stack = known ? known->stack : call.stack;
    if (!known) {
        g_hash_table_add(stacks->index, g_memdup2(&call, sizeof call));
        struct live_stack added = {.address = call.address, .caller = call.caller};
        g_array_append_val(stacks->list, added);
    }
    return TRUE;
}

gboolean live_stacks_find(struct live_stacks *stacks, const struct tree_nodes *tree,
                          uint32_t *known, uint32_t node, uint32_t *stack, GError **error)
{
    *stack = known[node];
    if (*stack || !node)
        return TRUE;
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof node);
    for (; node && !known[node]; node = tree->node[node].parent)
        g_array_append_val(path, node);
    *stack = known[node];
    for (size_t i = path->len; i--;) {
        node = g_array_index(path, uint32_t, i);
        if (!extend(stacks, tree->node[node].frame, stack, error))
            return FALSE;
        known[node] = *stack;
    }
    return TRUE;
}
