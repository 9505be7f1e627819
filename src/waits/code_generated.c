/* The rules and names of code that is in no file. Both belong to one process, and can change. */
#include "unwind/generated.h"
#include "waits/code_state.h"

/* Past this, the recording would grow with the length of the run. */
#define MOST_NAMES 200000

bool code_read_generated(const struct code_walk *walk, uint64_t address, uint64_t *word)
{
    return walk->process && live_memory_read(walk->process, address, word);
}

struct unwind_rule code_rule_in_walk(struct code *code, const struct code_walk *walk,
                                     uint64_t location)
{
    if (location_file(location) != CODE_GENERATED)
        return code_rule(code, location);
    uint64_t pc = (location & ~LOCATION_GENERATED) + 1, word;
    return unwind_generated_rule(code_read_generated(walk, pc - GENERATED_LEAD, &word) ? word : 0);
}

static uint32_t number_name(void *context, const char *name)
{
    struct code *code = context;
    bool has_room = code->names.strings->len < MOST_NAMES;
    return has_room ? frames_intern(&code->names, name) : frames_find(&code->names, name);
}

bool code_stack_has_generated(const struct code_stack *stack)
{
    for (size_t i = 0; i < stack->depth; i++)
        if (location_file(stack->locations[i]) == CODE_GENERATED)
            return true;
    return false;
}

void code_name_generated(struct code *code, struct perf_map *map, struct code_stack *stack)
{
    for (uint64_t *at = stack->locations; at < stack->locations + stack->depth; at++) {
        if (location_file(*at) != CODE_GENERATED || location_is_named(*at))
            continue;
        uint32_t name = perf_map_find(map, *at & ~LOCATION_GENERATED, number_name, code);
        if (name)
            *at = LOCATION_NAMED | name;
    }
}
