#include "symbols/dwarf_names.h"

#include <glib.h>

#include "symbols/demangle.h"
#include "symbols/dwarf_entry.h"

/* References between entries may form a cycle in a damaged file. */
#define LONGEST_REFERENCE_CHAIN 16
#define DEEPEST_SCOPE 64

/* The keys are where entries lie in memory, which is unique across files. */
struct dwarf_names {
    GHashTable *names;  /* of char * */
    GHashTable *scopes; /* of GArray of Dwarf_Die: those children that can hold a function */
};

struct dwarf_names *dwarf_names_new(void)
{
    struct dwarf_names *names = g_new(struct dwarf_names, 1);
    names->names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    names->scopes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    return names;
}

void dwarf_names_free(struct dwarf_names *names)
{
    g_hash_table_unref(names->names);
    g_hash_table_unref(names->scopes);
    g_free(names);
}

/* Steps from a copy of a function to its original, or from a definition to its declaration. */
static bool step_to_origin(Dwarf_Die *entry)
{
    Dwarf_Attribute found;
    Dwarf_Die origin;
    if (!dwarf_attr(entry, DW_AT_abstract_origin, &found) &&
        !dwarf_attr(entry, DW_AT_specification, &found))
        return false;
    if (!dwarf_formref_die(&found, &origin))
        return false;
    *entry = origin;
    return true;
}

static bool is_class(int tag)
{
    return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static bool is_named_scope(int tag)
{
    return is_class(tag) || tag == DW_TAG_namespace || tag == DW_TAG_module ||
           tag == DW_TAG_subprogram;
}

static bool collect_scope(Dwarf_Die *entry, unsigned depth, void *scopes)
{
    (void)depth;
    int tag = dwarf_tag(entry);
    if (is_named_scope(tag))
        g_array_append_val(scopes, *entry);
    return tag == DW_TAG_lexical_block;
}

/* The last scope directly inside `parent` that starts at or before `entry`. */
static Dwarf_Die *scope_towards(struct dwarf_names *names, Dwarf_Die *parent, Dwarf_Die *entry)
{
    GArray *scopes = g_hash_table_lookup(names->scopes, parent->addr);
    if (!scopes) {
        scopes = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
        entry_walk(parent, collect_scope, scopes);
        g_hash_table_insert(names->scopes, parent->addr, scopes);
    }
    if (scopes->len == 0)
        return NULL;
    Dwarf_Die *scope = &g_array_index(scopes, Dwarf_Die, 0);
    for (size_t left = scopes->len; left > 1; left -= left / 2)
        if (scope[left / 2].addr <= entry->addr)
            scope += left / 2;
    return scope->addr <= entry->addr ? scope : NULL;
}

static bool is_c(Dwarf_Die *unit)
{
    int language = dwarf_srclang(unit);
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11;
}

/* Entries do not point to their parents, so this searches from the top. NULL at the top level. */
static Dwarf_Die *enclosing_scope(struct dwarf_names *names, Dwarf_Die *entry)
{
    Dwarf_Die unit, *parent = NULL;
    if (!dwarf_diecu(entry, &unit, NULL, NULL) || is_c(&unit))
        return NULL;
    for (Dwarf_Die *scope = &unit; (scope = scope_towards(names, scope, entry)); parent = scope)
        if (scope->addr == entry->addr)
            return parent;
    return NULL;
}

/* GCC marks a lambda's call operator as its own work. clang gives it a linkage name. */
static bool is_lambda(Dwarf_Die *type)
{
    Dwarf_Die member;
    for (int status = dwarf_child(type, &member); status == 0;
         status = dwarf_siblingof(&member, &member)) {
        const char *name = entry_string(&member, DW_AT_name) ?: "";
        if (g_str_has_prefix(name, "operator()") || strstr(name, "<lambda"))
            return true;
    }
    return false;
}

static const char *name_for_unnamed(Dwarf_Die *entry)
{
    int tag = dwarf_tag(entry);
    if (tag == DW_TAG_namespace)
        return "(anonymous namespace)";
    if (is_class(tag))
        return is_lambda(entry) ? "{lambda}" : "{unnamed type}";
    return NULL;
}

static const char *name_of(struct dwarf_names *names, Dwarf_Die *entry, unsigned depth);

static char *make_name(struct dwarf_names *names, Dwarf_Die entry, unsigned depth)
{
    const char *plain = NULL;
    unsigned steps = 0;
    do {
        const char *symbol = entry_string(&entry, DW_AT_linkage_name)
                                 ?: entry_string(&entry, DW_AT_MIPS_linkage_name);
        if (symbol && is_mangled(symbol))
            return demangle(symbol);
        plain = plain ?: entry_string(&entry, DW_AT_name);
    } while (++steps < LONGEST_REFERENCE_CHAIN && step_to_origin(&entry));
    plain = plain ?: name_for_unnamed(&entry);
    Dwarf_Die *scope = plain && depth < DEEPEST_SCOPE ? enclosing_scope(names, &entry) : NULL;
    const char *prefix = scope ? name_of(names, scope, depth + 1) : NULL;
    return prefix ? g_strconcat(prefix, "::", plain, NULL) : g_strdup(plain);
}

static const char *name_of(struct dwarf_names *names, Dwarf_Die *entry, unsigned depth)
{
    char *name = g_hash_table_lookup(names->names, entry->addr);
    if (!name && (name = make_name(names, *entry, depth)))
        g_hash_table_insert(names->names, entry->addr, name);
    return name;
}

const char *dwarf_names_of(struct dwarf_names *names, Dwarf_Die *entry)
{
    Dwarf_Die original = *entry;
    if (dwarf_tag(entry) == DW_TAG_inlined_subroutine)
        step_to_origin(&original);
    return name_of(names, &original, 0);
}
