#include "symbols/dwarf_unit.h"

#include "symbols/call.h"
#include "symbols/dwarf_entry.h"

#define NO_PARENT UINT32_MAX

struct inlined_call {
    Dwarf_Die entry;
    uint32_t parent; /* a lower index, or NO_PARENT for the function itself */
};

struct function {
    Dwarf_Die entry;
    GArray *inlined; /* of struct inlined_call; NULL until it is indexed */
    struct ranges inlined_ranges;
};

/* Nearly every function lies in a namespace or at the top, and types are most of the rest. */
enum reach {
    REACH_NOTHING,
    REACH_NAMESPACES,
    REACH_EVERYTHING,
};

struct dwarf_unit {
    Dwarf_Die entry;
    struct line_table *lines;
    enum reach reach;
    GArray *functions; /* of struct function */
    struct ranges function_ranges;
};

static void function_clear(void *element)
{
    struct function *function = element;
    g_clear_pointer(&function->inlined, g_array_unref);
    ranges_clear(&function->inlined_ranges);
}

static bool is_absent_or_regular(const char *folder, const char *subfolder, const char *name)
{
    g_autofree char *base = g_canonicalize_filename(subfolder, folder);
    g_autofree char *path =
        g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(base, name, NULL);
    struct stat status;
    return stat(path, &status) != 0 || S_ISREG(status.st_mode);
}

/* libdw opens a split unit's file itself, beside ours or in the compilation's folder. It checks the
 * unit's id, but would block on a FIFO. */
static void enter_split_unit(Dwarf_Die *entry, const char *folder)
{
    const char *name =
        entry_string(entry, DW_AT_dwo_name) ?: entry_string(entry, DW_AT_GNU_dwo_name);
    Dwarf_Die split;
    if (name && is_absent_or_regular(folder, ".", name) &&
        is_absent_or_regular(folder, entry_string(entry, DW_AT_comp_dir) ?: ".", name) &&
        dwarf_cu_info(entry->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 && split.addr)
        *entry = split;
}

struct dwarf_unit *dwarf_unit_new(Dwarf_Die *entry, struct line_table *lines, const char *folder)
{
    struct dwarf_unit *unit = g_new0(struct dwarf_unit, 1);
    unit->entry = *entry;
    unit->lines = lines;
    unit->functions = g_array_new(FALSE, FALSE, sizeof(struct function));
    g_array_set_clear_func(unit->functions, function_clear);
    if (folder)
        enter_split_unit(&unit->entry, folder);
    return unit;
}

void dwarf_unit_free(struct dwarf_unit *unit)
{
    line_table_free(unit->lines);
    g_array_unref(unit->functions);
    ranges_clear(&unit->function_ranges);
    g_free(unit);
}

static bool collect_function(Dwarf_Die *entry, unsigned depth, void *context)
{
    (void)depth;
    struct dwarf_unit *unit = context;
    int tag = dwarf_tag(entry);
    if (tag == DW_TAG_subprogram &&
        entry_add_ranges(entry, &unit->function_ranges, unit->functions->len))
        g_array_append_vals(unit->functions, &(struct function){.entry = *entry}, 1);
    return unit->reach == REACH_EVERYTHING || tag == DW_TAG_namespace || tag == DW_TAG_module;
}

static struct function *function_at(struct dwarf_unit *unit, uint64_t address)
{
    const struct range *range;
    while (!(range = ranges_find(&unit->function_ranges, address))) {
        if (unit->reach == REACH_EVERYTHING)
            return NULL;
        unit->reach++;
        g_array_set_size(unit->functions, 0);
        ranges_clear(&unit->function_ranges);
        entry_walk(&unit->entry, collect_function, unit);
        ranges_sort(&unit->function_ranges);
    }
    return &g_array_index(unit->functions, struct function, range->item);
}

struct inlined_walk {
    struct function *function;
    uint32_t parents[ENTRY_DEEPEST + 1]; /* for the entries at each depth */
};

static bool collect_inlined_call(Dwarf_Die *entry, unsigned depth, void *context)
{
    struct inlined_walk *walk = context;
    GArray *inlined = walk->function->inlined;
    int tag = dwarf_tag(entry);
    walk->parents[depth + 1] = walk->parents[depth];
    if (tag != DW_TAG_inlined_subroutine)
        return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
    entry_add_ranges(entry, &walk->function->inlined_ranges, inlined->len);
    walk->parents[depth + 1] = inlined->len;
    struct inlined_call call = {*entry, walk->parents[depth]};
    g_array_append_val(inlined, call);
    return true;
}

/* A call has a higher index than the one that it was inlined into. */
static uint32_t innermost_call_at(struct function *function, uint64_t address)
{
    if (!function->inlined) {
        struct inlined_walk walk = {.function = function, .parents = {NO_PARENT}};
        function->inlined = g_array_new(FALSE, FALSE, sizeof(struct inlined_call));
        entry_walk(&function->entry, collect_inlined_call, &walk);
        ranges_sort(&function->inlined_ranges);
    }
    const struct ranges *ranges = &function->inlined_ranges;
    const struct range *innermost = ranges_find(ranges, address);
    for (const struct range *range = innermost; range;
         range = ranges_find_earlier(ranges, range, address))
        innermost = range->item > innermost->item ? range : innermost;
    return innermost ? innermost->item : NO_PARENT;
}

/*
 * GCC splits a function to inline its start elsewhere, and may then inline the rest back. That
 * "call" stands where the function is defined, which a recursive one does not.
 */
static bool is_own_part(struct dwarf_names *names, Dwarf_Die *inlined, Dwarf_Die *outer)
{
    int line = 0, column = 0;
    if (dwarf_decl_line(inlined, &line) != 0 ||
        entry_number(inlined, DW_AT_call_line) != (uint64_t)line)
        return false;
    dwarf_decl_column(inlined, &column);
    return entry_number(inlined, DW_AT_call_column) == (uint64_t)column &&
           g_strcmp0(dwarf_names_of(names, inlined), dwarf_names_of(names, outer)) == 0;
}

void dwarf_unit_describe(struct dwarf_unit *unit, struct dwarf_names *names, uint64_t address,
                         bool name_function, GArray *calls)
{
    struct call call = {0};
    struct source_line source;
    if (line_table_find(unit->lines, address, &source))
        call =
            (struct call){.file = line_table_path(unit->lines, source.file), .line = source.line};
    struct function *function = function_at(unit, address);
    for (uint32_t i = function ? innermost_call_at(function, address) : NO_PARENT;
         i != NO_PARENT;) {
        struct inlined_call *inlined = &g_array_index(function->inlined, struct inlined_call, i);
        i = inlined->parent;
        Dwarf_Die *outer = i == NO_PARENT
                               ? &function->entry
                               : &g_array_index(function->inlined, struct inlined_call, i).entry;
        if (is_own_part(names, &inlined->entry, outer))
            continue;
        call.name = dwarf_names_of(names, &inlined->entry);
        if (call.name)
            g_array_prepend_val(calls, call);
        call = (struct call){
            .file = line_table_path(unit->lines, entry_number(&inlined->entry, DW_AT_call_file)),
            .line = (uint32_t)entry_number(&inlined->entry, DW_AT_call_line),
        };
    }
    if (function && name_function)
        call.name = dwarf_names_of(names, &function->entry);
    g_array_prepend_val(calls, call);
}
