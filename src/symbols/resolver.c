#include "symbols/resolver.h"

#include "symbols/call.h"
#include "symbols/debug_info.h"
#include "symbols/demangle.h"
#include "symbols/function_starts.h"
#include "symbols/symbol_table.h"

struct resolver {
    struct elf_file *file, *debug, *shared;
    struct symbol_table *symbols;
    bool exports_only;
    struct debug_info *info;
    struct function_starts *starts;
    bool info_read, starts_read;
    GHashTable *function_names; /* from the address of a symbol's name to what frames call it */
    GArray *calls;
};

static const struct elf_file *file_with_dwarf(const struct resolver *resolver)
{
    if (resolver->debug && elf_file_has_dwarf(resolver->debug))
        return resolver->debug;
    return resolver->file && elf_file_has_dwarf(resolver->file) ? resolver->file : NULL;
}

static struct symbol_table *table_of(const struct elf_file *file, uint32_t type)
{
    return file ? symbol_table_new(file, type) : NULL;
}

static struct symbol_table *symbols_of(struct resolver *resolver)
{
    if (!resolver->symbols)
        resolver->symbols =
            table_of(resolver->debug, SHT_SYMTAB) ?: table_of(resolver->file, SHT_SYMTAB);
    if (!resolver->symbols) {
        resolver->symbols = table_of(resolver->file, SHT_DYNSYM);
        resolver->exports_only = true;
    }
    return resolver->symbols;
}

static struct debug_info *info_of(struct resolver *resolver)
{
    if (!resolver->info_read && file_with_dwarf(resolver))
        resolver->info = debug_info_new(file_with_dwarf(resolver), resolver->shared);
    resolver->info_read = true;
    return resolver->info;
}

struct resolver *resolver_new(struct elf_file *file, const char *path, const char *build_id,
                              const struct foreign_root *root)
{
    struct resolver *resolver = g_new0(struct resolver, 1);
    resolver->file = file;
    if (!file_with_dwarf(resolver))
        resolver->debug = debug_file_find(root, path, build_id, file);
    if (file_with_dwarf(resolver))
        resolver->shared = debug_file_find_shared(root, file_with_dwarf(resolver));
    resolver->function_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    resolver->calls = g_array_new(FALSE, TRUE, sizeof(struct call));
    return resolver;
}

void resolver_free(struct resolver *resolver)
{
    g_array_unref(resolver->calls);
    g_hash_table_unref(resolver->function_names);
    g_clear_pointer(&resolver->starts, function_starts_free);
    g_clear_pointer(&resolver->info, debug_info_free);
    g_clear_pointer(&resolver->symbols, symbol_table_free);
    g_clear_pointer(&resolver->file, elf_file_free);
    g_clear_pointer(&resolver->debug, elf_file_free);
    g_clear_pointer(&resolver->shared, elf_file_free);
    g_free(resolver);
}

bool resolver_is_stale(const struct resolver *resolver)
{
    const struct elf_file *files[] = {resolver->file, resolver->debug, resolver->shared};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        if (files[i] && elf_file_changed_since(files[i], &files[i]->status))
            return true;
    return false;
}

uint64_t resolver_find_symbol(struct resolver *resolver, const char *name)
{
    struct symbol symbol;
    return symbols_of(resolver) && symbol_table_named(resolver->symbols, name, &symbol)
               ? symbol.address
               : 0;
}

char *resolver_name_variable(struct resolver *resolver, uint64_t address, uint64_t *offset)
{
    struct symbol symbol;
    if (!symbols_of(resolver) ||
        !symbol_table_at(resolver->symbols, SYMBOL_OBJECT, address, &symbol))
        return NULL;
    *offset = address - symbol.address;
    return demangle(symbol.name);
}

enum module_detail resolver_detail(struct resolver *resolver)
{
    if (info_of(resolver))
        return MODULE_LINES;
    if (symbols_of(resolver) && !resolver->exports_only)
        return MODULE_NAMES;
    return resolver->file ? MODULE_EXPORTS : MODULE_MISSING;
}

bool resolver_has_fetched_lines(const struct resolver *resolver)
{
    return file_with_dwarf(resolver) && file_with_dwarf(resolver)->is_fetched;
}

static const char *demangled(struct resolver *resolver, const char *symbol)
{
    char *name = g_hash_table_lookup(resolver->function_names, symbol);
    if (!name) {
        name = demangle(symbol);
        g_hash_table_insert(resolver->function_names, (char *)symbol, name);
    }
    return name;
}

/* A clone or an inlined copy of `__strdup` has that name alone, while the original has aliases. */
static const char *public_name(struct resolver *resolver, const char *name)
{
    const char *alias =
        symbols_of(resolver) ? symbol_table_public_alias(resolver->symbols, name) : NULL;
    return alias ? demangled(resolver, alias) : name;
}

static const char *symbol_name_at(struct resolver *resolver, uint64_t address)
{
    struct symbol symbol;
    if (!symbols_of(resolver) ||
        !symbol_table_at(resolver->symbols, SYMBOL_FUNCTION, address, &symbol))
        return NULL;
    const char *name = demangled(resolver, symbol.name);
    bool is_clone = !is_mangled(symbol.name) && symbol.name[strlen(name)] == '.';
    return is_clone ? public_name(resolver, name) : name;
}

/* A symbol names the function where it can, so that names are the same with and without DWARF. */
const GArray *resolver_describe(struct resolver *resolver, uint64_t address)
{
    GArray *calls = g_array_set_size(resolver->calls, 0);
    const char *function = symbol_name_at(resolver, address);
    if (info_of(resolver))
        debug_info_describe(resolver->info, address, !function, calls);
    g_array_set_size(calls, MAX(calls->len, 1));
    g_array_index(calls, struct call, 0).name =
        function ?: g_array_index(calls, struct call, 0).name;
    for (guint i = 1; i < calls->len; i++) {
        struct call *call = &g_array_index(calls, struct call, i);
        call->name = public_name(resolver, call->name);
    }
    return calls;
}

uint64_t resolver_function_start(struct resolver *resolver, uint64_t address)
{
    if (!resolver->starts_read && resolver->file)
        resolver->starts = function_starts_new(resolver->file);
    resolver->starts_read = true;
    return resolver->starts ? function_starts_find(resolver->starts, address) : address;
}
