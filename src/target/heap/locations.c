#include "target/heap/locations.h"

#include <string.h>

#include "target/heap/memory.h"
#include "target/heap/modules.h"
#include "target/heap/next.h"
#include "unwind/generated.h"

#define FIRST_SIZE 512
/* Marks the entries of unloaded code, which come back if the same file is loaded there again. */
#define UNLOADED ((uintptr_t)1 << 63)

struct location_table *locations;
uint32_t locations_generation, locations_replacements;
static uint32_t generated_count;
static struct location other_generated;

static struct location *free_entry(struct location_table *table, uintptr_t pc)
{
    size_t i = scramble(pc & ~UNLOADED);
    while (table->entries[i & table->mask].pc)
        i++;
    return &table->entries[i & table->mask];
}

static bool resize(size_t size)
{
    struct location_table *table = private_take(sizeof *table + size * sizeof table->entries[0]);
    if (!table)
        return false;
    table->mask = size - 1;
    for (size_t i = 0; locations && i <= locations->mask; i++) {
        if (locations->entries[i].pc) {
            *free_entry(table, locations->entries[i].pc) = locations->entries[i];
            table->count++;
        }
    }
    publish(locations, table);
    return true;
}

uint32_t location_enter(struct heap_location location)
{
    uint32_t index = state->last[HEAP_LOCATIONS] + 1;
    if (!table_reach(HEAP_LOCATIONS, index))
        return 0;
    *(struct heap_location *)table_at(HEAP_LOCATIONS, index) = location;
    publish(state->last[HEAP_LOCATIONS], index);
    return index;
}

bool locations_start(void)
{
    return resize(FIRST_SIZE) && location_enter((struct heap_location){0}) == HEAP_CUT;
}

static struct unwind_rule rule_in(const struct loaded_module *module, uintptr_t pc, unsigned saved)
{
    if (!module)
        return (struct unwind_rule){.kind = UNWIND_UNREADABLE};
    struct unwind_table table = object_unwind_table(module_object(module));
    struct unwind_rule rule = unwind_find_rule(&table, pc - 1, saved);
    /* glibc's loader has no data for its entry point, from which it runs libraries' constructors.
     */
    if (rule.kind == UNWIND_NO_DATA && span_holds(next.loader, pc))
        rule.kind = UNWIND_OUTERMOST;
    return rule;
}

RARE struct unwind_rule location_rule_for(uintptr_t pc, unsigned saved)
{
    return rule_in(module_find(pc - 1), pc, saved);
}

/* Eight bytes around `pc`, which may be near an edge of its mapping. Those beyond that are 0. */
static uint64_t read_code(uintptr_t address, uintptr_t pc)
{
    uintptr_t page = (pc - 1) & -SMALLEST_PAGE;
    uint8_t bytes[sizeof(uint64_t)] = {0};
    if (system_can_read(address))
        memcpy(bytes, (const void *)address, sizeof bytes);
    else if (system_can_read(page))
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = address + i - page < SMALLEST_PAGE ? *(const uint8_t *)(address + i) : 0;
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

#ifdef __aarch64__
static bool follows_call(uintptr_t pc)
{
    return pc % 4 == 0 && arm64_is_call(read_code(pc - 8, pc) >> 32);
}

/* The `pc` of an interrupted frame is one past a multiple of 4. */
static struct unwind_rule or_by_instructions(struct unwind_rule rule, uintptr_t pc)
{
    if (pc % 4 == 1)
        return rule.kind == UNWIND_NO_DATA && arm64_is_in_stub(read_code(pc - 5, pc) >> 32)
                   ? UNWIND_BY_LINK
                   : rule;
    uint64_t code = 0;
    if (system_can_read(pc))
        memcpy(&code, (const void *)pc, sizeof code);
    return arm64_is_signal_return(code) ? UNWIND_BY_SIGNAL_FRAME : rule;
}
#else
static bool follows_call(uintptr_t pc)
{
    enum {
        LONGEST_CALL = 7
    };
    uint64_t word = read_code(pc - sizeof word, pc);
    const uint8_t *end = (const uint8_t *)(&word + 1);
    bool found = end[-5] == 0xe8;
    for (int length = 2; length <= LONGEST_CALL; length++)
        found |= end[-length] == 0xff && (end[1 - length] & 0x38) == 0x10;
    return found;
}

static struct unwind_rule or_by_instructions(struct unwind_rule rule, uintptr_t pc)
{
    (void)pc;
    return rule;
}
#endif

const struct location *location_after_call(uintptr_t pc)
{
    /* Only those that follow a call have these kinds, so most guesses need no system call. */
    const struct location *known = pc ? location_known(pc) : NULL;
    if (known && (known->rule.kind == UNWIND_NO_DATA || location_is_generated(known)))
        return known;
    return follows_call(pc) ? known ?: location_add(pc) : NULL;
}

static struct heap_location *in_state(const struct location *entry)
{
    return table_at(HEAP_LOCATIONS, entry->index);
}

static struct location *find_again(uintptr_t pc, uint32_t module)
{
    for (size_t i = scramble(pc);; i++) {
        struct location *entry = &locations->entries[i & locations->mask];
        if (!entry->pc)
            return NULL;
        if ((entry->pc & ~UNLOADED) == pc && in_state(entry)->module == module)
            return entry;
    }
}

static struct location location_of(struct unwind_rule rule, uint32_t index)
{
    int fp_offset = rule.saved_base == UNWIND_AT_CFA ? rule.saved_offset - rule.return_offset : 0;
    return (struct location){
        .index = index,
        .return_offset = rule.cfa_offset + rule.return_offset,
        .fp_offset = (int16_t)fp_offset,
        .is_usual = rule.kind == UNWIND_PLAIN &&
                    (UNWIND_HAS_LINK || rule.return_offset == -(int)sizeof(uintptr_t)) &&
                    fp_offset <= 0 && fp_offset >= -FARTHEST_SAVED_FP,
        .uses_fp = rule.cfa_register == UNWIND_FP,
        .rule = rule,
    };
}

static const struct location *share_location(void)
{
    if (!other_generated.index)
        other_generated =
            location_of(unwind_generated_rule(0), location_enter((struct heap_location){0}));
    return other_generated.index ? &other_generated : NULL;
}

RARE const struct location *location_add(uintptr_t pc)
{
    struct loaded_module *module = module_find(pc - 1);
    struct unwind_rule rule = or_by_instructions(rule_in(module, pc, UNWIND_FP), pc);
    if (rule.kind == UNWIND_NO_DATA && !follows_call(pc))
        rule.kind = UNWIND_UNREADABLE;
    if (!module && follows_call(pc))
        rule = unwind_generated_rule(read_code(pc - GENERATED_LEAD, pc));

    LOCKED;
    uint32_t module_in_state = module ? module_index(module) : 0;
    struct location *entry = find_again(pc, module_in_state);
    if (entry && !in_state(entry)->is_replaced) {
        publish(entry->pc, pc);
        return entry;
    }
    if (!module && generated_count == HEAP_MOST_GENERATED)
        return share_location();
    generated_count += !module;
    if (!entry && locations->count * 3 > locations->mask && !resize(2 * (locations->mask + 1)))
        return NULL;
    uint32_t index = location_enter((struct heap_location){pc - 1, module_in_state, 0});
    if (!index)
        return NULL;
    locations->count += !entry;
    entry = entry ?: free_entry(locations, pc);
    struct location fresh = location_of(rule, index);
    fresh.pc = entry->pc; /* a 0 in a used entry would end the searches of other threads */
    *entry = fresh;
    publish(entry->pc, pc);
    return entry;
}

RARE void locations_notice_replacing(void)
{
    LOCKED;
    publish(locations_replacements, acquire(state->replacements));
    for (size_t i = 0; !tracking_stopped && i <= locations->mask; i++) {
        struct location *entry = &locations->entries[i];
        if (entry->pc && in_state(entry)->is_replaced)
            publish(entry->pc, entry->pc | UNLOADED);
    }
    publish(locations_generation, locations_generation + 1);
}

RARE void locations_notice_unloading(const void *block)
{
    struct span span;
    if (!modules_forget(block, &span))
        return;
    LOCKED;
    for (size_t i = 0; !tracking_stopped && locations && i <= locations->mask; i++)
        if (span_holds(span, locations->entries[i].pc - 1))
            publish(locations->entries[i].pc, locations->entries[i].pc | UNLOADED);
    publish(locations_generation, locations_generation + 1);
}
