/* The files whose code the recorded processes ran: their unwind rules, frames and variables. */
#pragma once

#include "profile/frames.h"
#include "symbols/perf_map.h"
#include "waits/memory.h"
#include "wire/wait_stack.h"

/* One thread at a time may use it. It knows CODE_VDSO from the start. */
struct code;

struct code *code_new(void);
void code_free(struct code *code);

/* The caller chooses the number, from CODE_FIRST_FILE up. The rest is as for binary_new. */
void code_add_file(struct code *code, uint32_t file, const char *path, int fd, int root_fd);

/* Where there is no unwind data, it is the best guess. It reads no symbols, so it is quick. */
struct unwind_rule code_rule(struct code *code, uint64_t location);

/* The location of an address; 0 if no region holds it. */
uint64_t code_locate(const GArray *regions, uint64_t address);

struct code_stack {
    uint64_t locations[WAIT_DEEPEST_STACK]; /* the leaf first */
    size_t depth;
    bool is_whole;
};

struct code_walk {
    const GArray *regions; /* of struct code_region, by rising address */
    struct unwind_registers at;
    bool lacks_frame_pointer; /* `at.fp` is unknown: it is searched for if a rule needs it */
    unwind_word_reader *read;
    void *context;
    struct live_memory *process; /* for the instructions of generated code; may be NULL */
};

/* Adds the frame at `walk->at` and its callers to what the stack has already. */
void code_unwind(struct code *code, const struct code_walk *walk, struct code_stack *stack);

/* With the number of a name in place of the address, for generated code that has one. */
#define LOCATION_NAMED (LOCATION_GENERATED | LOCATION_GENERATED >> 1)

static inline bool location_is_named(uint64_t location)
{
    return location >= LOCATION_NAMED;
}

bool code_stack_has_generated(const struct code_stack *stack);
/* Gives generated code the names that it has now, since other code may take its place. */
void code_name_generated(struct code *code, struct perf_map *map, struct code_stack *stack);

/* Gives each location a frame. This reads symbols, so do it once, at the end. */
void code_resolve(struct code *code, const uint64_t *locations, size_t count, struct frames *frames,
                  uint32_t *result);

/*
 * The location of an address in the data of a file that has code in `regions`; else 0. Such a
 * location has the ELF address in place of the offset, and is for code_variable_name alone.
 */
uint64_t code_locate_variable(struct code *code, const GArray *regions, uint64_t address);
/* The demangled symbol that holds it, to be freed with g_free, and the offset in that; or NULL. */
char *code_variable_name(struct code *code, uint64_t location, uint64_t *offset);
