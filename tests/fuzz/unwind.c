/* Unwind data, and the steps that its rules lead to. */
#include "fuzz.h"
#include "unwind/eh_frame.h"
#include "unwind/expression.h"
#include "unwind/generated.h"
#include "unwind/go_table.h"

enum {
    BASE = 0x10000,
    MOST_FUNCTIONS = 32,
};

/* The input stands for the stack too. */
static bool read_word(void *input, uint64_t address, uint64_t *word)
{
    struct cursor stack = *(const struct cursor *)input;
    cursor_take(&stack, address);
    *word = cursor_unsigned(&stack, sizeof *word);
    return !stack.failed;
}

static void step(struct unwind_rule rule, struct cursor input)
{
    unwind_apply(rule, &(struct unwind_registers){.sp = 16, .fp = 64}, read_word, &input);
}

static void try_function(const struct unwind_table *table, uint64_t start, struct cursor input)
{
    for (uint64_t offset = 0; offset < 300; offset = offset * 3 + 1)
        step(unwind_find_rule(table, start + offset, offset & 1 ? UNWIND_FP : 3), input);
}

/* The input is .eh_frame_hdr with .eh_frame after it, or else the latter alone. */
void fuzz_eh_frame(struct cursor input)
{
    struct unwind_table table = {input.at, cursor_left(&input), BASE, .header = BASE};
    struct cursor index = input;
    cursor_take(&index, 12);
    for (size_t i = 0; i < MOST_FUNCTIONS && cursor_left(&index); i++)
        try_function(&table, (uint64_t)BASE + (int32_t)cursor_unsigned(&index, 8), input);

    struct unwind_entry entries[MOST_FUNCTIONS];
    size_t count = 0;
    for (uint64_t offset = 0;
         count < MOST_FUNCTIONS && eh_frame_next(&table, table.size, &offset, &entries[count]);)
        count++;
    table.entries = entries;
    table.entry_count = count;
    for (size_t i = 0; i < count; i++)
        try_function(&table, (uint64_t)BASE + entries[i].function, input);

    expression_reduce(input, BASE, &(struct term){0});
    struct cursor code = input;
    step(unwind_generated_rule(cursor_unsigned(&code, 8)), input);
}

void fuzz_go_table(struct cursor input)
{
    struct cursor section = fuzz_take_part(&input);
    struct go_table table = go_table_make(section, input);
    for (uint64_t offset = 0; offset < 1 << 20; offset = offset * 2 + 1)
        step(go_table_find_rule(&table, table.text + offset), section);
}
