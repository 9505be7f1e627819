#include "import/stack_tree.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "profile/roles.h"

enum {
    FIRST_SLOTS = 1024,
    MOST_NODES = 30 * 1000 * 1000,
};

struct stack_tree *stack_tree_new(void)
{
    struct stack_tree stacks = {g_array_new(FALSE, TRUE, sizeof(struct stack_node)),
                                g_new0(uint32_t, FIRST_SLOTS), FIRST_SLOTS, false};
    g_array_set_size(stacks.nodes, 1);
    return g_memdup2(&stacks, sizeof stacks);
}

void stack_tree_free(struct stack_tree *stacks)
{
    g_array_unref(stacks->nodes);
    g_free(stacks->slots);
    g_free(stacks);
}

static uint32_t *find_slot(const struct stack_tree *stacks, struct stack_node wanted)
{
    const struct stack_node *nodes = (const struct stack_node *)stacks->nodes->data;
    uint64_t hash = (wanted.key + wanted.parent * 0xff51afd7ed558ccd) * 0x9e3779b97f4a7c15;
    for (size_t i = hash >> 32;; i++) {
        uint32_t *slot = &stacks->slots[i & (stacks->slot_count - 1)];
        if (!*slot || (nodes[*slot].key == wanted.key && nodes[*slot].parent == wanted.parent))
            return slot;
    }
}

static void grow(struct stack_tree *stacks)
{
    g_free(stacks->slots);
    stacks->slot_count *= 4;
    stacks->slots = memory_on_huge_pages(g_new0(uint32_t, stacks->slot_count),
                                         stacks->slot_count * sizeof *stacks->slots);
    for (uint32_t i = 1; i < stacks->nodes->len; i++)
        *find_slot(stacks, g_array_index(stacks->nodes, struct stack_node, i)) = i;
}

uint32_t stack_tree_child(struct stack_tree *stacks, uint32_t parent, uint64_t key)
{
    struct stack_node node = {key, parent};
    if (stacks->nodes->len > stacks->slot_count / 2)
        grow(stacks);
    uint32_t *slot = find_slot(stacks, node);
    stacks->is_full |= !*slot && stacks->nodes->len > MOST_NODES;
    if (!*slot && !stacks->is_full)
        *slot = g_array_append_val(stacks->nodes, node)->len - 1;
    return *slot;
}

uint32_t stack_tree_add(struct stack_tree *stacks, const GArray *keys)
{
    uint32_t node = 0;
    for (size_t i = keys->len; i--;)
        node = stack_tree_child(stacks, node, g_array_index(keys, uint64_t, i));
    return node;
}

gboolean stack_tree_check(const struct stack_tree *stacks, GError **error)
{
    return !stacks->is_full ||
           fail(error, ERROR_FAILED, "the stacks make a tree of more than %s nodes",
                unit_format(UNIT_COUNT, MOST_NODES).text);
}

static bool is_allocator(const struct frames *frames, const struct frame *frame)
{
    static const char *const libraries[] = {"libjemalloc.", "libtcmalloc", "libheap_profiler.",
                                            NULL};
    static const char *const prefixes[] = {"tcmalloc::",     "MallocHook::", "je_prof_",
                                           "prof_backtrace", "tc_new",       NULL};
    static const char *const variants[] = {"tc_", "je_", "__libc_", "_rjem_"};
    static const char *const entries[] = {
        "malloc",   "calloc",         "realloc",       "reallocarray", "valloc",  "pvalloc",
        "memalign", "posix_memalign", "aligned_alloc", "mallocx",      "rallocx", "malloc_default",
        NULL};
    const char *path = frames_string(frames, frames_module(frames, frame->module)->path);
    const char *name = frames_string(frames, frame->name);
    if (has_any_prefix(text_base_name(path), libraries) || has_any_prefix(name, prefixes))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(variants); i++)
        if (g_str_has_prefix(name, variants[i]) &&
            g_strv_contains(entries, name + strlen(variants[i])))
            return true;
    return g_strv_contains(entries, name);
}

struct trimmed_frame {
    uint32_t leaf; /* what is left of it at the end of a stack; may be 0 */
    bool is_known, ends_stack;
};

static struct trimmed_frame trim(const struct frames *frames, uint32_t index,
                                 enum trimming trimming)
{
    struct trimmed_frame trimmed = {index, true, false};
    for (; trimming == TRIM_ALLOCATOR && index; index = frames_get(frames, index)->inlined_into)
        if (is_allocator(frames, frames_get(frames, index)))
            trimmed = (struct trimmed_frame){frames_get(frames, index)->inlined_into, true, true};
    if (trimming != TRIM_NOTHING)
        trimmed.leaf = frames_without_allocator(frames, trimmed.leaf);
    return trimmed;
}

uint32_t *stack_tree_store(const struct stack_tree *stacks, enum trimming trimming,
                           struct recording *recording, uint32_t *tree)
{
    const uint32_t in_allocator = UINT32_MAX;
    struct frames *frames = &recording->frames;
    g_autofree struct trimmed_frame *known = g_new0(struct trimmed_frame, frames->list->len);
    g_autofree uint32_t *as_parent = g_new0(uint32_t, stacks->nodes->len);
    uint32_t *as_leaf = g_new(uint32_t, stacks->nodes->len);
    struct tree_writer writer = {0};
    as_leaf[0] = tree_writer_add(&writer, 0, frames_add_label(frames, "[no stack]"));
    for (uint32_t i = 1; i < stacks->nodes->len; i++) {
        struct stack_node node = g_array_index(stacks->nodes, struct stack_node, i);
        uint32_t frame = (uint32_t)node.key, parent = as_parent[node.parent];
        as_leaf[i] = as_leaf[node.parent];
        as_parent[i] = in_allocator;
        if (parent == in_allocator)
            continue;
        if (!known[frame].is_known)
            known[frame] = trim(frames, frame, trimming);
        if (known[frame].leaf)
            as_leaf[i] = tree_writer_add(&writer, parent, known[frame].leaf);
        if (!known[frame].ends_stack)
            as_parent[i] =
                known[frame].leaf == frame ? as_leaf[i] : tree_writer_add(&writer, parent, frame);
    }
    *tree = recording_add_tree(recording, tree_writer_finish(&writer));
    return as_leaf;
}
