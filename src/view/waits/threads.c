#include "view/waits/threads.h"

#include "base/error.h"
#include "view/builder.h"
#include "view/waits/ranking.h"

struct gathering {
    struct thread_list *list;
    const struct selection *selection;
    bool children_are_recorded;
    GHashTable *stacks; /* by the text of their frames */
    /* The tree that was unpacked last. The threads of an image share one, and are neighbours. */
    struct tree_cache cache;
};

static void open_stack_free(void *item)
{
    struct open_stack *stack = item;
    g_array_unref(stack->frames);
    g_ptr_array_unref(stack->threads);
    g_free(stack);
}

static struct open_stack *add_stack(struct gathering *gathering, GArray *path)
{
    const struct view_frame *frames[WAIT_DEEPEST_READ];
    struct wait_stack read = {"partial", frames, MIN(path->len, G_N_ELEMENTS(frames)),
                              gathering->children_are_recorded};
    for (size_t i = 0; i < read.depth; i++)
        frames[i] = &g_array_index(path, struct view_frame, i);
    struct open_stack *stack = g_new(struct open_stack, 1);
    *stack = (struct open_stack){g_array_ref(path), native_stack_read(&read), g_ptr_array_new()};
    g_ptr_array_add(gathering->list->stacks, stack);
    return stack;
}

static struct open_stack *find_stack(struct gathering *gathering, const struct frames *frames,
                                     uint32_t node)
{
    const struct tree_node *nodes = gathering->cache.nodes->node;
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(struct view_frame));
    g_autoptr(GString) key = g_string_new(NULL);
    for (; node; node = nodes[node].parent) {
        for (uint32_t at = nodes[node].frame; at; at = frames_get(frames, at)->inlined_into) {
            struct view_frame frame = builder_describe(frames, at);
            g_array_append_val(path, frame);
            g_string_append_printf(key, "%s\n%s:%u\n", frame.name, frame.file, frame.line);
        }
    }
    struct open_stack *stack = g_hash_table_lookup(gathering->stacks, key->str);
    if (!stack) {
        stack = add_stack(gathering, path);
        g_hash_table_insert(gathering->stacks, g_strdup(key->str), stack);
    }
    return stack;
}

static gboolean add_open_wait(struct gathering *gathering, struct thread_row *row, GError **error)
{
    const struct recording *recording = row->recording;
    const struct thread_life *life = row->life;
    const struct tree *tree = &g_array_index(recording->trees, struct tree, life->tree);
    struct tree_cache *cache = &gathering->cache;
    if (cache->packed != tree) {
        tree_cache_clear(cache);
        *cache = (struct tree_cache){tree, tree_unpack(tree, recording->frames.list->len, error)};
    }
    if (!cache->nodes)
        return FALSE;
    if (!life->node || life->node >= cache->nodes->count)
        return fail(error, ERROR_FAILED, "thread %d is damaged: its stack does not exist",
                    life->tid);
    struct open_stack *stack = find_stack(gathering, &recording->frames, life->node);
    g_ptr_array_add(stack->threads, row);
    row->stack = stack;
    return TRUE;
}

int64_t thread_row_life(const struct thread_row *row)
{
    int64_t life = 0;
    for (size_t i = 0; i < ACTIVITY_COUNT; i++)
        life = metric_add(life, row->life->times[i]);
    return life;
}

/* A holder that was still there would have lived at least as long as the wait for it. */
static bool holder_is_gone(const struct thread_row *row)
{
    if (!row->holder)
        return row->life->holder_tid != 0;
    return row->holder->life->waited <= 0 &&
           thread_row_life(row->holder) < row->life->waited - row->life->waited / 10;
}

static gboolean add_threads(struct gathering *gathering, const struct recording *recording,
                            GError **error)
{
    struct thread_list *list = gathering->list;
    size_t first = list->rows->len;
    g_autoptr(GHashTable) by_tid = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < recording->thread_lives->len; i++) {
        const struct thread_life *life =
            &g_array_index(recording->thread_lives, struct thread_life, i);
        bool is_chosen = selection_has_image(gathering->selection, recording, life->image);
        struct thread_row *row = g_new0(struct thread_row, 1);
        row->recording = recording;
        row->image = &g_array_index(recording->images, struct image, life->image);
        row->life = life;
        g_ptr_array_add(is_chosen ? list->rows : list->unchosen, row);
        if (is_chosen && life->waited > 0 && !add_open_wait(gathering, row, error))
            return fail_in(recording, error);
        /* After an exec, or once the id is used again, the later image has the living thread. */
        const struct thread_row *other = g_hash_table_lookup(by_tid, GINT_TO_POINTER(life->tid));
        if (life->tid && (!other || other->life->image <= life->image))
            g_hash_table_insert(by_tid, GINT_TO_POINTER(life->tid), row);
    }
    for (size_t i = first; i < list->rows->len; i++) {
        struct thread_row *row = list->rows->pdata[i];
        if (!row->stack)
            continue;
        row->holder = g_hash_table_lookup(by_tid, GINT_TO_POINTER(row->life->holder_tid));
        row->holder_is_gone = holder_is_gone(row);
    }
    return TRUE;
}

static int compare_running(const void *first, const void *second)
{
    int64_t a = (*(struct thread_row *const *)first)->life->times[ACTIVITY_RUNNING];
    int64_t b = (*(struct thread_row *const *)second)->life->times[ACTIVITY_RUNNING];
    return (a < b) - (a > b);
}

static int compare_waited(const void *first, const void *second)
{
    int64_t a = (*(struct thread_row *const *)first)->life->waited;
    int64_t b = (*(struct thread_row *const *)second)->life->waited;
    return (a < b) - (a > b);
}

static int compare_stacks(const void *first, const void *second)
{
    const struct open_stack *a = *(struct open_stack *const *)first;
    const struct open_stack *b = *(struct open_stack *const *)second;
    return (int)a->verdict.purpose - (int)b->verdict.purpose
               ?: compare_waited(a->threads->pdata, b->threads->pdata);
}

struct thread_list *thread_list_new(const GPtrArray *recordings, const char *process,
                                    GError **error)
{
    struct query query = {.shown.recordings = recordings, .profile = "partial", .process = process};
    OWNED(selection) selection = selection_new(&query, error);
    if (!selection)
        return NULL;
    OWNED(thread_list) list = g_new(struct thread_list, 1);
    *list = (struct thread_list){g_ptr_array_new_with_free_func(g_free),
                                 g_ptr_array_new_with_free_func(g_free),
                                 g_ptr_array_new_with_free_func(open_stack_free)};
    g_autoptr(GHashTable) stacks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct gathering gathering = {list, selection, waits_have_children(recordings), stacks, {0}};
    gboolean is_sound = TRUE;
    for (size_t i = 0; is_sound && i < recordings->len; i++)
        is_sound = add_threads(&gathering, recordings->pdata[i], error);
    tree_cache_clear(&gathering.cache);
    if (!is_sound)
        return NULL;
    g_ptr_array_sort(list->rows, compare_running);
    for (size_t i = 0; i < list->stacks->len; i++)
        g_ptr_array_sort(((struct open_stack *)list->stacks->pdata[i])->threads, compare_waited);
    g_ptr_array_sort(list->stacks, compare_stacks);
    return g_steal_pointer(&list);
}

void thread_list_free(struct thread_list *list)
{
    g_ptr_array_unref(list->rows);
    g_ptr_array_unref(list->unchosen);
    g_ptr_array_unref(list->stacks);
    g_free(list);
}
