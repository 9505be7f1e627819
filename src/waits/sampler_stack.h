/* Walks the stacks of one image, and reads its mappings again when they seem to have changed. */
#pragma once

#include "waits/code.h"
#include "waits/sampler_allowance.h"

/* The files that `code` has been given, by all images. */
struct code_files {
    struct code *code;
    GHashTable *numbers;
};

struct code_files code_files_make(struct code *code);
void code_files_clear(struct code_files *files);

struct image_code {
    struct code_files *files;
    GArray *regions; /* of struct code_region */
    int64_t vm;      /* the size of its memory when they were read */
    int64_t read_at, changed_at;
    bool is_32_bit;
    struct perf_map *names;
    struct allowance allowance;
};

struct image_code image_code_make(struct code_files *files, const struct image *about,
                                  bool is_32_bit);
void image_code_clear(struct image_code *image);

/*
 * Reads the mappings through a living thread, if there is time, and they are old, the memory has
 * another size, or the caller has cause. Returns whether the regions differ now.
 */
bool image_code_refresh(struct image_code *image, int tid, int64_t vm, bool has_cause);

/* It fills in the walk's `regions` and `process`. `caller` is a return address that is not on the
 * stack, or 0. */
void image_code_walk(const struct image_code *image, int tid, struct code_walk walk,
                     uint64_t caller, struct code_stack *stack);

/* Names the stack's generated code. It is apart from the walk, which must be quick. */
void image_code_name(const struct image_code *image, struct code_stack *stack);

/* Whether the stack may be cut for lack of a region. */
bool image_code_doubts(const struct image_code *image, const struct code_stack *stack);
