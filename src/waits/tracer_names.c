/* Keeps the names of generated code for the images that have any, while they live. */
#include "waits/tracer_state.h"

/* A JIT makes new stacks without end, and each takes an entry in the table of stacks. */
#define MOST_GENERATED_STACKS 1000000

static void begin_names(struct trace *trace, struct traced_image *image)
{
    const struct image *about = trace_recorded(trace, image);
    if (image->names || image_is_pool(about))
        return;
    image->names = perf_map_new(about);
    g_ptr_array_add(trace->named, image);
}

void trace_expect_names(struct trace *trace, struct traced_image *image)
{
    if (perf_map_is_expected(trace_recorded(trace, image)->executable))
        begin_names(trace, image);
}

static void update(struct trace *trace, struct traced_image *image)
{
    volatile struct trace_control *control = trace->programs->control;
    if (perf_map_update(image->names) && control->code_era != CODE_ERA_NAMELESS)
        control->code_era++;
}

void trace_name_stack(struct trace *trace, uint32_t number, struct code_stack *stack)
{
    if (trace->generated_stacks > MOST_GENERATED_STACKS || !code_stack_has_generated(stack))
        return;
    if (trace->generated_stacks++ == MOST_GENERATED_STACKS) {
        trace->programs->control->code_era = CODE_ERA_NAMELESS;
        recording_add_note(trace->task.recording, NOTE_HINT, NO_IMAGE,
                           "after a million different stacks, generated code was no longer named");
        return;
    }
    struct traced_image *image = trace_image(trace, number);
    begin_names(trace, image);
    if (!image->names)
        return;
    update(trace, image);
    code_name_generated(trace->task.code, image->names, stack);
}

void trace_update_names(struct trace *trace)
{
    for (size_t i = 0; i < trace->named->len; i++)
        if (perf_map_is_open(((struct traced_image *)trace->named->pdata[i])->names))
            update(trace, trace->named->pdata[i]);
}

void trace_end_names(struct trace *trace, struct traced_image *image)
{
    if (!image->names)
        return;
    perf_map_add_notes(image->names, trace->task.recording);
    g_clear_pointer(&image->names, perf_map_free);
    g_ptr_array_remove_fast(trace->named, image);
}
