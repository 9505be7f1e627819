#include "symbols/dwarf_entry.h"

bool entry_add_ranges(Dwarf_Die *entry, struct ranges *ranges, uint32_t item)
{
    if (!dwarf_hasattr(entry, DW_AT_low_pc) && !dwarf_hasattr(entry, DW_AT_ranges))
        return false;
    size_t earlier_count = ranges->count;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;)
        if (!is_discarded_address(start))
            ranges_add(ranges, start, end, item);
    return ranges->count > earlier_count;
}

uint64_t entry_number(Dwarf_Die *entry, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(entry, attribute, &found), &value) == 0 ? value : 0;
}

const char *entry_string(Dwarf_Die *entry, unsigned attribute)
{
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr(entry, attribute, &found));
}

/*
 * Returns the zero byte that ends the children, or NULL. The next sibling follows it. Most
 * compilers write no DW_AT_sibling, so asking libdw for that would read the children once more for
 * each level above them.
 */
static unsigned char *walk(Dwarf_Die *parent, unsigned depth, entry_visitor *visit, void *context)
{
    Dwarf_Die entry, next;
    if (depth >= ENTRY_DEEPEST || dwarf_child(parent, &entry) != 0)
        return NULL;
    for (;; entry = next) {
        unsigned char *end =
            visit(&entry, depth, context) ? walk(&entry, depth + 1, visit, context) : NULL;
        if (end && dwarf_die_addr_die(dwarf_cu_getdwarf(entry.cu), end + 1, &next) &&
            next.cu == entry.cu) {
            if (end[1] == 0)
                return end + 1;
            continue;
        }
        next.addr = NULL;
        int status = dwarf_siblingof(&entry, &next);
        if (status != 0)
            return status > 0 ? next.addr : NULL;
    }
}

void entry_walk(Dwarf_Die *parent, entry_visitor *visit, void *context)
{
    walk(parent, 0, visit, context);
}
