#include "unwind/go_table.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* Offsets in the runtime's structs pcHeader, moduledata and _func. */
enum {
    HEADER_COUNT = 8,
    HEADER_TEXT = 24,
    HEADER_VALUES = 56,
    HEADER_FUNCTIONS = 64,
    MODULE_TEXT = 176,
    FUNCTION_FRAME_SIZES = 16,
    FUNCTION_FLAGS_1_18 = 37,
    FUNCTION_FLAGS_1_20 = 41,
};

enum {
    FLAG_TOP_FRAME = 1,
    FLAG_SWITCHES_STACK = 2, /* its caller is on another stack, so this one ends with it */
};

static struct cursor rest_from(struct cursor bytes, uint64_t offset)
{
    cursor_take(&bytes, offset);
    return bytes;
}

static uint64_t number_at(struct cursor bytes, uint64_t offset, size_t size)
{
    bytes = rest_from(bytes, offset);
    return cursor_unsigned(&bytes, size);
}

struct go_table go_table_make(struct cursor section, struct cursor module)
{
    uint64_t magic = number_at(section, 0, 4);
    /* From Go 1.26 on, only the module says where the code starts. */
    uint64_t text = number_at(section, HEADER_TEXT, 8) ?: number_at(module, MODULE_TEXT, 8);
    if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || !text)
        return (struct go_table){0};
    return (struct go_table){
        .functions = rest_from(section, number_at(section, HEADER_FUNCTIONS, 8)),
        .values = rest_from(section, number_at(section, HEADER_VALUES, 8)),
        .count = number_at(section, HEADER_COUNT, 4),
        .text = text,
        .flags_offset = magic == MAGIC_1_18 ? FUNCTION_FLAGS_1_18 : FUNCTION_FLAGS_1_20,
    };
}

/* A row of the index is two words. The row after the last has the end of the code. */
static uint64_t start_of(const struct go_table *table, uint64_t row)
{
    return table->text + number_at(table->functions, row * 8, 4);
}

/* Each run is a change of the value, in zigzag form, and a length. It is -1 past the last. */
static int64_t value_at(struct cursor runs, uint64_t offset)
{
    uint32_t value = UINT32_MAX;
    for (uint64_t end = 0, change; (change = cursor_uleb(&runs)) || (!end && !runs.failed);) {
        value += (uint32_t)(change >> 1 ^ -(change & 1));
        end += cursor_uleb(&runs);
        if (offset < end)
            return (int32_t)value;
    }
    return -1;
}

struct unwind_rule go_table_find_rule(const struct go_table *table, uint64_t address)
{
    if (!table->count || address < start_of(table, 0) || address >= start_of(table, table->count))
        return (struct unwind_rule){.kind = UNWIND_NO_DATA};
    uint64_t row = 0;
    for (uint64_t left = table->count; left > 1; left -= left / 2)
        if (start_of(table, row + left / 2) <= address)
            row += left / 2;
    struct cursor function =
        rest_from(table->functions, number_at(table->functions, row * 8 + 4, 4));
    if (number_at(function, table->flags_offset, 1) & (FLAG_TOP_FRAME | FLAG_SWITCHES_STACK))
        return (struct unwind_rule){.kind = UNWIND_OUTERMOST};
    uint64_t runs = number_at(function, FUNCTION_FRAME_SIZES, 4);
    int64_t size =
        runs ? value_at(rest_from(table->values, runs), address - start_of(table, row)) : -1;
    if (size < 0 || size > INT32_MAX - 8)
        return (struct unwind_rule){.kind = UNWIND_NO_DATA};
    return UNWIND_BY_FRAME_SIZE(UNWIND_PLAIN, (int32_t)size);
}
