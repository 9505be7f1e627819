/* What the tracer has learnt from the events so far, by the numbers that the kernel gave out. */
#pragma once

#include "waits/source.h"
#include "waits/tracer_programs.h"

struct traced_image {
    uint32_t index;         /* in the recording */
    GArray *regions;        /* of struct code_region, by rising address */
    uint64_t code_pages;    /* when its regions were last asked for */
    struct perf_map *names; /* NULL until it is needed, and after the image's end */
};

struct trace {
    struct wait_task task;
    struct programs *programs;
    int64_t kernel_origin; /* the recording's start on the kernel's clock */
    GHashTable *images;    /* of struct traced_image */
    GHashTable *pools; /* from an executable to the index of the image that its late runs share */
    GHashTable *paths; /* of files */
    GHashTable *stacks, *objects; /* the ledger's numbers */
    GHashTable *pieces;           /* for each raw stack to come, a GArray of struct piece_event */
    GPtrArray *named;             /* the images that have `names` */
    size_t generated_stacks;
};

/* An image whose event was lost is made up on the spot. */
struct traced_image *trace_image(struct trace *trace, uint32_t number);

void trace_add_image(struct trace *trace, const struct image_event *event, size_t size);
void trace_add_file(struct trace *trace, const struct file_event *event);
void trace_add_regions(struct trace *trace, const struct regions_event *event, size_t size);
void trace_add_object(struct trace *trace, const struct object_event *event);

void trace_add_stack(struct trace *trace, const struct stack_event *event, size_t size);
void trace_add_piece(struct trace *trace, const struct piece_event *event);
/* Whether the regions of its image should be asked for first. It says so once for each change. */
bool trace_needs_regions(struct trace *trace, const struct raw_stack_event *event);
void trace_add_raw_stack(struct trace *trace, const struct raw_stack_event *event, size_t size);
/* The ledger's number for it. */
uint32_t trace_stack(struct trace *trace, uint64_t number);

/* Looks for the names of an image's generated code while its process is there, if it will have any.
 */
void trace_expect_names(struct trace *trace, struct traced_image *image);
void trace_name_stack(struct trace *trace, uint32_t image, struct code_stack *stack);
/* Has the kernel send stacks anew if their generated code was replaced. */
void trace_update_names(struct trace *trace);
void trace_end_names(struct trace *trace, struct traced_image *image);

void trace_add_total(struct trace *trace, const struct trace_total *total);
void trace_add_thread(struct trace *trace, const struct thread_event *event);

static inline struct image *trace_recorded(struct trace *trace, const struct traced_image *image)
{
    return &g_array_index(trace->task.recording->images, struct image, image->index);
}

/* Whether it stands for many processes. */
static inline bool image_is_pool(const struct image *image)
{
    return !image->pid;
}

static inline void *trace_find(GHashTable *table, uint64_t number)
{
    return g_hash_table_lookup(table, GSIZE_TO_POINTER(number));
}

static inline void trace_keep(GHashTable *table, uint64_t number, void *value)
{
    g_hash_table_insert(table, GSIZE_TO_POINTER(number), value);
}
