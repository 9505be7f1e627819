/* Takes the stacks that the kernel walked, and finishes those that it could not. */
#include <fcntl.h>

#include "machine/process.h"
#include "waits/memory.h"
#include "waits/tracer_state.h"

static void regions_put(GArray *regions, struct code_region region)
{
    size_t first = 0, end;
    while (first < regions->len &&
           g_array_index(regions, struct code_region, first).end <= region.start)
        first++;
    for (end = first;
         end < regions->len && g_array_index(regions, struct code_region, end).start < region.end;)
        end++;
    g_array_remove_range(regions, first, end - first);
    g_array_insert_val(regions, first, region);
}

void trace_add_regions(struct trace *trace, const struct regions_event *event, size_t size)
{
    /* A command's process is a copy of ours until its exec, which has another number. */
    if (trace->task.awaits_exec && event->image == 1)
        return;
    GArray *regions = trace_image(trace, event->image)->regions;
    size_t count = (size - offsetof(struct regions_event, regions)) / sizeof *event->regions;
    for (size_t i = 0; i < count; i++)
        regions_put(regions, event->regions[i]);
}

static void stack_copy(struct code_stack *stack, const struct stack_event *event, size_t size)
{
    size -= offsetof(struct stack_event, locations);
    memcpy(stack->locations, event->locations, size);
    stack->depth = size / sizeof *event->locations;
    stack->is_whole = event->is_whole;
}

static void keep_stack(struct trace *trace, const struct stack_event *event,
                       struct code_stack *stack)
{
    trace_name_stack(trace, event->image, stack);
    trace_keep(trace->stacks, event->stack,
               GUINT_TO_POINTER(wait_ledger_stack(trace->task.ledger, stack)));
}

void trace_add_stack(struct trace *trace, const struct stack_event *event, size_t size)
{
    struct code_stack stack;
    stack_copy(&stack, event, size);
    keep_stack(trace, event, &stack);
}

void trace_add_piece(struct trace *trace, const struct piece_event *event)
{
    GArray *pieces = trace_find(trace->pieces, event->stack);
    if (!pieces)
        trace_keep(trace->pieces, event->stack, pieces = g_array_new(FALSE, FALSE, sizeof *event));
    g_array_append_vals(pieces, event, 1);
}

bool trace_needs_regions(struct trace *trace, const struct raw_stack_event *event)
{
    struct traced_image *image = trace_image(trace, event->image);
    if (!event->lacks_regions || image->code_pages == event->code_pages)
        return false;
    image->code_pages = event->code_pages;
    return true;
}

struct stack_source {
    const GArray *pieces; /* may be NULL */
    bool may_read_live, wanted_more;
    struct live_memory live;
};

static bool read_word(void *context, uint64_t address, uint64_t *word)
{
    struct stack_source *source = context;
    for (size_t i = 0; source->pieces && address % 8 == 0 && i < source->pieces->len; i++) {
        const struct piece_event *piece = &g_array_index(source->pieces, struct piece_event, i);
        if (address - piece->address < PIECE_SIZE) {
            *word = piece->words[(address - piece->address) / 8];
            return true;
        }
    }
    source->wanted_more = true;
    return source->may_read_live && live_memory_read(&source->live, address, word);
}

static bool is_still_asleep(const struct raw_stack_event *event)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/schedstat", event->tid, event->tid);
    g_autofree char *text = event->is_asleep ? process_read(AT_FDCWD, path, NULL) : NULL;
    const char *turns = text ? strrchr(text, ' ') : NULL;
    return turns && event->turns && g_ascii_strtoull(turns, NULL, 10) == event->turns;
}

/* Walks on from where the kernel stopped, and hands it the rules. */
static void walk_on(struct trace *trace, const struct raw_stack_event *event, size_t size,
                    struct stack_source *source, struct code_stack *stack)
{
    struct code_walk walk = {trace_image(trace, event->image)->regions, event->at,
                             .read = read_word, .context = source,
                             .process = &(struct live_memory){.tid = event->tid}};
    stack_copy(stack, &event->walked, size - offsetof(struct raw_stack_event, walked));
    size_t walked = stack->depth;
    code_unwind(trace->task.code, &walk, stack);
    for (size_t i = walked; i < stack->depth; i++)
        if (location_file(stack->locations[i]) != CODE_GENERATED)
            programs_put_rule(trace->programs, stack->locations[i],
                              code_rule(trace->task.code, stack->locations[i]));
}

void trace_add_raw_stack(struct trace *trace, const struct raw_stack_event *event, size_t size)
{
    uint64_t number = event->walked.stack;
    if (code_region_holds(&event->region, event->at.pc - 1))
        regions_put(trace_image(trace, event->image)->regions, event->region);
    struct stack_source source = {trace_find(trace->pieces, number), .live.tid = event->tid};
    struct code_stack copied, live;
    walk_on(trace, event, size, &source, &copied);
    /* What was not copied is still there if the thread has not run. Its rules are good anyway. */
    source.may_read_live = source.wanted_more;
    if (source.may_read_live)
        walk_on(trace, event, size, &source, &live);
    keep_stack(trace, &event->walked,
               source.may_read_live && is_still_asleep(event) ? &live : &copied);
    g_hash_table_remove(trace->pieces, GSIZE_TO_POINTER(number));
}

uint32_t trace_stack(struct trace *trace, uint64_t number)
{
    static const char *const labels[STACK_FIRST_NUMBERED] = {
        [STACK_NONE] = "[stack not read]",
        [STACK_LOST] = "[stack lost]",
        [STACK_UNREAD] = "[stack not read]",
        [STACK_STARTING] = "[starting]",
        [STACK_EXEC] = "[in exec]",
        [STACK_EXITING] = "[exiting]",
        [STACK_KERNEL] = "[kernel worker]",
        [STACK_32_BIT] = "[32-bit code]",
        [STACK_INTERRUPT] = "[timer, device or kernel]",
        [STACK_STRANGER] = "[another process]",
    };
    return GPOINTER_TO_UINT(trace_find(trace->stacks, number))
               ?: wait_ledger_label(trace->task.ledger,
                                    labels[number < STACK_FIRST_NUMBERED ? number : STACK_LOST]);
}
