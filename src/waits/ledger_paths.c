#include "waits/ledger_paths.h"

#include "waits/calls.h"
#include "waits/futex_kind.h"

struct variable {
    char *name; /* or NULL */
    uint64_t offset;
};

struct ledger_paths {
    struct wait_ledger *ledger;
    struct frames *frames;
    uint32_t *location_frames;
    struct variable *variables;
    uint32_t call_frames[CALL_UNKNOWN + 1];
    GHashTable *labels; /* from a name's string to its frame */
    GHashTable *copies; /* from an inlined frame to one that stands for itself alone */
    GHashTable *clues;
    /* Of the tree that is being made. */
    struct numbering nodes;  /* of a parent and a frame */
    GHashTable *stack_nodes; /* from a stack to its node */
};

static int by_key(const void *a, const void *b, void *numbering)
{
    uint64_t first = numbering_key(numbering, *(const uint32_t *)a);
    uint64_t second = numbering_key(numbering, *(const uint32_t *)b);
    return (first > second) - (first < second);
}

/* File by file, since only one has its symbols in memory at a time. */
static struct variable *name_variables(struct wait_ledger *ledger)
{
    uint32_t count = ledger->variables.keys->len;
    struct variable *variables = g_new0(struct variable, count);
    g_autofree uint32_t *order = g_new(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, by_key, &ledger->variables);
    for (uint32_t i = 1; i < count; i++)
        variables[order[i]].name = code_variable_name(
            ledger->code, numbering_key(&ledger->variables, order[i]), &variables[order[i]].offset);
    return variables;
}

struct ledger_paths *ledger_paths_new(struct wait_ledger *ledger)
{
    const GArray *locations = ledger->locations.keys;
    struct ledger_paths *paths = g_new(struct ledger_paths, 1);
    *paths = (struct ledger_paths){
        .ledger = ledger,
        .frames = &ledger->recording->frames,
        .location_frames = g_new0(uint32_t, locations->len),
        .variables = name_variables(ledger),
        .labels = g_hash_table_new(NULL, NULL),
        .copies = g_hash_table_new(NULL, NULL),
        .clues = g_hash_table_new(NULL, NULL),
        .nodes = numbering_make(),
        .stack_nodes = g_hash_table_new(NULL, NULL),
    };
    code_resolve(ledger->code, &g_array_index(locations, uint64_t, 1), locations->len - 1,
                 paths->frames, paths->location_frames + 1);
    return paths;
}

void ledger_paths_free(struct ledger_paths *paths)
{
    for (size_t i = 0; i < paths->ledger->variables.keys->len; i++)
        g_free(paths->variables[i].name);
    g_free(paths->variables);
    g_free(paths->location_frames);
    g_hash_table_unref(paths->labels);
    g_hash_table_unref(paths->copies);
    g_hash_table_unref(paths->clues);
    numbering_clear(&paths->nodes);
    g_hash_table_unref(paths->stack_nodes);
    g_free(paths);
}

static uint32_t recall(GHashTable *table, uint32_t key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, GUINT_TO_POINTER(key)));
}

static uint32_t remember(GHashTable *table, uint32_t key, uint32_t value)
{
    g_hash_table_insert(table, GUINT_TO_POINTER(key), GUINT_TO_POINTER(value));
    return value;
}

static uint32_t add_label(struct ledger_paths *paths, const char *name, const char *attributes)
{
    uint32_t frame = frames_add_label(paths->frames, name);
    frames_get(paths->frames, frame)->attributes = frames_intern(paths->frames, attributes);
    return frame;
}

static uint32_t label_frame(struct ledger_paths *paths, const char *name, const char *attributes)
{
    uint32_t string = frames_intern(paths->frames, name);
    return recall(paths->labels, string)
               ?: remember(paths->labels, string, add_label(paths, name, attributes));
}

/* Apart from the other labels, since "[futex]" is an object too. */
static uint32_t call_frame(struct ledger_paths *paths, uint32_t call)
{
    uint32_t *frame = &paths->call_frames[MIN(call, (uint32_t)CALL_UNKNOWN)];
    if (!*frame) {
        g_autofree char *name = call_name(call), *label = g_strdup_printf("[%s]", name);
        *frame = add_label(paths, label, LABEL_CALL);
    }
    return *frame;
}

static uint32_t caller_of(const struct ledger_paths *paths, uint32_t stack)
{
    return numbering_high(&paths->ledger->stacks, stack);
}

static uint32_t leaf_frame(struct ledger_paths *paths, uint32_t stack)
{
    uint32_t step = numbering_low(&paths->ledger->stacks, stack);
    if (step & STEP_LABEL)
        return label_frame(paths, frames_string(&paths->ledger->texts, step & ~STEP_LABEL), NULL);
    return paths->location_frames[step];
}

static bool is_futex(const struct ledger_paths *paths, uint32_t object)
{
    return object && numbering_high(&paths->ledger->objects, object) != LEDGER_FILE;
}

static enum futex_kind kind_at(struct ledger_paths *paths, struct wait_site site)
{
    uint32_t frames[FUTEX_KIND_DEPTH];
    size_t depth = 0;
    for (uint32_t stack = site.stack; stack && depth < FUTEX_KIND_DEPTH;
         stack = caller_of(paths, stack))
        frames[depth++] = leaf_frame(paths, stack);
    return futex_kind_of(paths->frames, frames, depth,
                         numbering_high(&paths->ledger->objects, site.object), paths->clues);
}

bool ledger_paths_is_mutex(struct ledger_paths *paths, struct wait_site site)
{
    return is_futex(paths, site.object) && kind_at(paths, site) == KIND_MUTEX;
}

static uint32_t object_frame(struct ledger_paths *paths, struct wait_site site)
{
    uint32_t detail = numbering_low(&paths->ledger->objects, site.object);
    g_autofree char *label = is_futex(paths, site.object)
                                 ? futex_label(kind_at(paths, site), paths->variables[detail].name,
                                               paths->variables[detail].offset)
                                 : g_strdup(frames_string(&paths->ledger->texts, detail));
    g_autofree char *first_word = g_strndup(label + 1, strcspn(label + 1, " ]"));
    return label_frame(paths, label, first_word);
}

static uint32_t child(struct ledger_paths *paths, uint32_t parent, uint32_t frame)
{
    return numbering_add_pair(&paths->nodes, parent, frame);
}

static uint32_t stack_node(struct ledger_paths *paths, uint32_t stack)
{
    uint32_t node = recall(paths->stack_nodes, stack);
    if (node || !stack)
        return node;
    uint32_t parent = stack_node(paths, caller_of(paths, stack));
    return remember(paths->stack_nodes, stack, child(paths, parent, leaf_frame(paths, stack)));
}

static uint32_t frame_alone(struct ledger_paths *paths, uint32_t frame)
{
    struct frame copy = *frames_get(paths->frames, frame);
    if (!copy.inlined_into)
        return frame;
    copy.inlined_into = 0;
    return recall(paths->copies, frame)
               ?: remember(paths->copies, frame, frames_add(paths->frames, copy));
}

/* A node's inlined calls are read outermost first, so here each gets a node of its own. */
static uint32_t add_reversed(struct ledger_paths *paths, uint32_t node, uint32_t stack)
{
    for (; stack; stack = caller_of(paths, stack))
        for (uint32_t frame = leaf_frame(paths, stack); frame;
             frame = frames_get(paths->frames, frame)->inlined_into)
            node = child(paths, node, frame_alone(paths, frame));
    return node;
}

uint32_t ledger_paths_add(struct ledger_paths *paths, const struct row_key *key)
{
    struct wait_site site = key->site;
    uint32_t node = stack_node(paths, site.stack);
    bool is_asleep =
        key->profile != LEDGER_CPU && key->profile != STATE_SCHED && key->profile != LEDGER_WAKER;
    if (site.call != CALL_NONE || (is_asleep && site.stack))
        node = child(paths, node, call_frame(paths, site.call));
    if (site.object)
        node = child(paths, node, object_frame(paths, site));
    if (key->profile != LEDGER_HANDOVER || !key->waker_stack)
        return node;
    node = child(paths, node, label_frame(paths, LABEL_ENDED_BY, NULL));
    return add_reversed(paths, node, key->waker_stack);
}

struct tree ledger_paths_take_tree(struct ledger_paths *paths)
{
    struct tree_writer writer = {0};
    for (uint32_t node = 1; node < paths->nodes.keys->len; node++)
        tree_writer_add(&writer, numbering_high(&paths->nodes, node),
                        numbering_low(&paths->nodes, node));
    numbering_clear(&paths->nodes);
    paths->nodes = numbering_make();
    g_hash_table_remove_all(paths->stack_nodes);
    return tree_writer_finish(&writer);
}
