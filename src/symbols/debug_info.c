#include "symbols/debug_info.h"

#include "symbols/dwarf_entry.h"
#include "symbols/dwarf_unit.h"

struct unit_slot {
    Dwarf_Die entry;
    struct dwarf_unit *unit; /* NULL until an address needs it */
};

struct debug_info {
    struct dwarf_file *file, *shared;
    char *folder;
    struct dwarf_names *names;
    GArray *units; /* of struct unit_slot */
    struct ranges unit_ranges;
};

static void unit_slot_clear(void *element)
{
    struct unit_slot *slot = element;
    g_clear_pointer(&slot->unit, dwarf_unit_free);
}

/* `.debug_aranges` is no help: clang leaves it out, so it may cover only some of the units. */
static void index_units(struct debug_info *info)
{
    struct unit_slot slot = {0};
    Dwarf_CU *unit = NULL;
    while (dwarf_get_units(info->file->dwarf, unit, &unit, NULL, NULL, &slot.entry, NULL) == 0)
        if (slot.entry.addr && entry_add_ranges(&slot.entry, &info->unit_ranges, info->units->len))
            g_array_append_val(info->units, slot);
    ranges_sort(&info->unit_ranges);
}

struct debug_info *debug_info_new(const struct elf_file *file, const struct elf_file *shared)
{
    OWNED(debug_info) info = g_new0(struct debug_info, 1);
    info->folder = elf_file_folder(file);
    info->names = dwarf_names_new();
    info->units = g_array_new(FALSE, FALSE, sizeof(struct unit_slot));
    g_array_set_clear_func(info->units, unit_slot_clear);
    info->file = dwarf_file_new(file);
    if (!info->file || !info->file->dwarf)
        return NULL;
    info->shared = shared ? dwarf_file_new(shared) : NULL;
    if (info->shared && info->shared->dwarf)
        dwarf_setalt(info->file->dwarf, info->shared->dwarf);
    index_units(info);
    return info->units->len ? g_steal_pointer(&info) : NULL;
}

void debug_info_free(struct debug_info *info)
{
    ranges_clear(&info->unit_ranges);
    g_array_unref(info->units);
    dwarf_names_free(info->names);
    g_clear_pointer(&info->file, dwarf_file_free);
    g_clear_pointer(&info->shared, dwarf_file_free);
    g_free(info->folder);
    g_free(info);
}

void debug_info_describe(struct debug_info *info, uint64_t address, bool name_function,
                         GArray *calls)
{
    const struct range *range = ranges_find(&info->unit_ranges, address);
    if (!range)
        return;
    struct unit_slot *slot = &g_array_index(info->units, struct unit_slot, range->item);
    if (!slot->unit)
        slot->unit = dwarf_unit_new(
            &slot->entry, line_table_new(&slot->entry, info->file, info->shared), info->folder);
    dwarf_unit_describe(slot->unit, info->names, address, name_function, calls);
}
