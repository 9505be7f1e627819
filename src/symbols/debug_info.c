#include "symbols/debug_info.h"

#include "symbols/dwarf_entry.h"
#include "symbols/dwarf_unit.h"

struct debug_info {
    struct dwarf_file *file, *shared;
    char *folder;
    struct dwarf_names *names;
    GArray *offsets; /* of Dwarf_Off: for each item of `ranges`, its unit's entry */
    struct ranges ranges;
    bool all_indexed;
    GHashTable *units; /* from such an offset to the unit, once an address has needed it */
};

static void index_listed_units(struct debug_info *info)
{
    Dwarf_Aranges *listed;
    size_t count;
    if (dwarf_getaranges(info->file->dwarf, &listed, &count) != 0)
        return;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Addr start;
        Dwarf_Word size;
        Dwarf_Off offset;
        if (dwarf_getarangeinfo(dwarf_onearange(listed, i), &start, &size, &offset) != 0 ||
            is_discarded_address(start))
            continue;
        ranges_add(&info->ranges, start, start + size, info->offsets->len);
        g_array_append_val(info->offsets, offset);
    }
    ranges_sort(&info->ranges);
}

/* clang writes no `.debug_aranges`, so that section may list only some of the units. */
static void index_all_units(struct debug_info *info)
{
    Dwarf_Die entry;
    Dwarf_CU *unit = NULL;
    while (dwarf_get_units(info->file->dwarf, unit, &unit, NULL, NULL, &entry, NULL) == 0)
        if (entry.addr && entry_add_ranges(&entry, &info->ranges, info->offsets->len))
            g_array_append_vals(info->offsets, &(Dwarf_Off){dwarf_dieoffset(&entry)}, 1);
    ranges_sort(&info->ranges);
    info->all_indexed = true;
}

struct debug_info *debug_info_new(const struct elf_file *file, const struct elf_file *shared)
{
    OWNED(debug_info) info = g_new0(struct debug_info, 1);
    info->folder = file->is_fetched ? NULL : elf_file_folder(file);
    info->names = dwarf_names_new();
    info->offsets = g_array_new(FALSE, FALSE, sizeof(Dwarf_Off));
    info->units = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)dwarf_unit_free);
    info->file = dwarf_file_new(file);
    if (!info->file)
        return NULL;
    info->shared = shared ? dwarf_file_new(shared) : NULL;
    if (info->shared)
        dwarf_setalt(info->file->dwarf, info->shared->dwarf);
    index_listed_units(info);
    if (info->ranges.count == 0)
        index_all_units(info);
    return info->ranges.count ? g_steal_pointer(&info) : NULL;
}

void debug_info_free(struct debug_info *info)
{
    ranges_clear(&info->ranges);
    g_array_unref(info->offsets);
    g_hash_table_unref(info->units);
    dwarf_names_free(info->names);
    g_clear_pointer(&info->file, dwarf_file_free);
    g_clear_pointer(&info->shared, dwarf_file_free);
    g_free(info->folder);
    g_free(info);
}

static struct dwarf_unit *unit_at(struct debug_info *info, uint64_t address)
{
    if (!info->all_indexed && !ranges_find(&info->ranges, address))
        index_all_units(info);
    const struct range *range = ranges_find(&info->ranges, address);
    if (!range)
        return NULL;
    Dwarf_Off offset = g_array_index(info->offsets, Dwarf_Off, range->item);
    struct dwarf_unit *unit = g_hash_table_lookup(info->units, GSIZE_TO_POINTER(offset));
    Dwarf_Die entry;
    if (!unit && dwarf_offdie(info->file->dwarf, offset, &entry)) {
        unit =
            dwarf_unit_new(&entry, line_table_new(&entry, info->file, info->shared), info->folder);
        g_hash_table_insert(info->units, GSIZE_TO_POINTER(offset), unit);
    }
    return unit;
}

void debug_info_describe(struct debug_info *info, uint64_t address, bool name_function,
                         GArray *calls)
{
    struct dwarf_unit *unit = unit_at(info, address);
    if (unit)
        dwarf_unit_describe(unit, info->names, address, name_function, calls);
}
