#include "pages/frame_table.h"

#define FIRST_SLOT_BITS 10

static void index_groups(struct frame_table *table, unsigned slot_bits)
{
    g_free(table->slots);
    table->slot_bits = slot_bits;
    table->slots = g_new0(uint32_t, (size_t)1 << slot_bits);
    for (uint32_t i = 0; i < table->groups->len; i++)
        *frame_table_slot(table, g_array_index(table->groups, struct frame_group, i).first) = i + 1;
}

struct frame_table *frame_table_new(void)
{
    struct frame_table *table = g_new0(struct frame_table, 1);
    table->groups = g_array_new(FALSE, FALSE, sizeof(struct frame_group));
    index_groups(table, FIRST_SLOT_BITS);
    return table;
}

void frame_table_free(struct frame_table *table)
{
    g_array_unref(table->groups);
    g_free(table->slots);
    g_free(table);
}

static struct frame_use *add_group(struct frame_table *table, uint64_t key)
{
    struct frame_group group = {.first = key - key % FRAME_GROUP_SIZE};
    uint32_t *slot = frame_table_slot(table, group.first);
    uint32_t count = *slot = g_array_append_val(table->groups, group)->len;
    if (count > (size_t)1 << (table->slot_bits - 1))
        index_groups(table, table->slot_bits + 1);
    return &g_array_index(table->groups, struct frame_group, count - 1)
                .uses[key % FRAME_GROUP_SIZE];
}

void frame_table_add(struct frame_table *table, const GArray *extents)
{
    for (size_t i = 0; i < extents->len; i++) {
        const struct extent *extent = &g_array_index(extents, struct extent, i);
        uint64_t first = frame_key(extent);
        frame_table_look_ahead(table, extent, extents->len - i);
        struct frame_use *use = NULL;
        for (uint64_t key = first; first && key < first + extent->count; key++) {
            use = use && key % FRAME_GROUP_SIZE
                      ? use + 1
                      : frame_table_find(table, key) ?: add_group(table, key);
            use->chosen++;
        }
    }
}
