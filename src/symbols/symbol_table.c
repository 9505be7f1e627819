#include "symbols/symbol_table.h"

#include "symbols/demangle.h"
#include "symbols/ranges.h"

#define VERSION_HIDDEN 0x8000

struct symbol_table {
    Elf_Data *entries;
    uint32_t count;
    struct cursor names, versions;
    uint64_t code_mask; /* on 32-bit ARM, bit 0 of a function's address stands for Thumb */
    struct ranges by_address[SYMBOL_KIND_COUNT];
    bool indexed[SYMBOL_KIND_COUNT];
    GHashTable
        *aliased; /* from a reserved name that shares its address to its range; made on demand */
};

struct symbol_table *symbol_table_new(const struct elf_file *file, uint32_t type)
{
    Elf_Scn *section = elf_file_section_of_type(file, type);
    GElf_Shdr layout;
    if (!gelf_getshdr(section, &layout))
        return NULL;
    Elf_Data *entries = elf_getdata(section, NULL);
    struct cursor names = elf_section_bytes(elf_getscn(file->elf, layout.sh_link));
    GElf_Ehdr header;
    if (!entries || !cursor_left(&names) || names.end[-1] || !gelf_getehdr(file->elf, &header))
        return NULL;
    struct symbol_table *table = g_new0(struct symbol_table, 1);
    table->entries = entries;
    table->count = (uint32_t)(entries->d_size / gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT));
    table->names = names;
    table->versions = elf_section_bytes(
        type == SHT_DYNSYM ? elf_file_section_of_type(file, SHT_GNU_versym) : NULL);
    table->code_mask = header.e_machine == EM_ARM ? ~UINT64_C(1) : UINT64_MAX;
    return table;
}

void symbol_table_free(struct symbol_table *table)
{
    for (int kind = 0; kind < SYMBOL_KIND_COUNT; kind++)
        ranges_clear(&table->by_address[kind]);
    g_clear_pointer(&table->aliased, g_hash_table_unref);
    g_free(table);
}

struct entry {
    struct symbol symbol;
    enum symbol_kind kind;
    bool local;
};

/* False for what is no definition of a function or an object. */
static bool read_entry(const struct symbol_table *table, uint32_t index, struct entry *entry)
{
    GElf_Sym raw;
    if (!gelf_getsym(table->entries, (int)index, &raw) || raw.st_shndx == SHN_UNDEF ||
        raw.st_name == 0 || raw.st_name >= cursor_left(&table->names))
        return false;
    int type = GELF_ST_TYPE(raw.st_info);
    /* Hand-written assembly may give a function a size and no type. */
    bool code = type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE;
    *entry = (struct entry){
        .symbol = {.name = (const char *)table->names.at + raw.st_name,
                   .address = code ? raw.st_value & table->code_mask : raw.st_value,
                   .size = raw.st_size},
        .kind = code ? SYMBOL_FUNCTION : SYMBOL_OBJECT,
        .local = GELF_ST_BIND(raw.st_info) == STB_LOCAL,
    };
    return code || type == STT_OBJECT;
}

static const struct ranges *index_by_address(struct symbol_table *table, enum symbol_kind kind)
{
    struct ranges *ranges = &table->by_address[kind];
    if (table->indexed[kind])
        return ranges;
    for (uint32_t i = 0; i < table->count; i++) {
        struct entry entry;
        if (read_entry(table, i, &entry) && (kind == SYMBOL_ANY || entry.kind == kind))
            ranges_add(ranges, entry.symbol.address, entry.symbol.address + entry.symbol.size, i);
    }
    ranges_sort(ranges);
    table->indexed[kind] = true;
    return ranges;
}

/* A version that only old programs link to: `cfree@GLIBC_2.2.5`, against `free@@GLIBC_2.2.5`. */
static bool is_superseded(const struct symbol_table *table, uint32_t index, const char *name)
{
    struct cursor versions = table->versions;
    cursor_take(&versions, sizeof(GElf_Versym) * index);
    const char *version = strchr(name, '@');
    return (cursor_unsigned(&versions, sizeof(GElf_Versym)) & VERSION_HIDDEN) ||
           (version && version[1] != '@');
}

/* Lower for the alias that a programmer would have written. Earlier fields count for more. */
static uint64_t obscurity(const struct symbol_table *table, uint32_t index,
                          const struct entry *entry)
{
    const char *name = entry->symbol.name;
    return (uint64_t)entry->local << 41 | (uint64_t)is_superseded(table, index, name) << 40 |
           (uint64_t)(uint8_t)strspn(name, "_") << 32 | (uint32_t)strcspn(name, "@");
}

/* `last` is the last range that holds `address`, or NULL. */
static bool choose_alias(const struct symbol_table *table, const struct ranges *ranges,
                         const struct range *last, uint64_t address, struct symbol *symbol)
{
    if (!last)
        return false;
    uint64_t lowest = UINT64_MAX;
    for (ptrdiff_t i = last - ranges->list; i >= 0 && ranges->list[i].start == last->start; i--) {
        const struct range *alias = &ranges->list[i];
        struct entry entry;
        if (alias->end <= address || !read_entry(table, alias->item, &entry))
            continue;
        uint64_t score = obscurity(table, alias->item, &entry);
        if (score <= lowest) {
            lowest = score;
            *symbol = entry.symbol;
        }
    }
    return lowest != UINT64_MAX;
}

bool symbol_table_at(struct symbol_table *table, enum symbol_kind kind, uint64_t address,
                     struct symbol *symbol)
{
    const struct ranges *ranges = index_by_address(table, kind);
    return choose_alias(table, ranges, ranges_find(ranges, address), address, symbol);
}

GArray *symbol_table_tile(struct symbol_table *table)
{
    const struct ranges *ranges = index_by_address(table, SYMBOL_ANY);
    GArray *tiles = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    for (size_t next = 1; next <= ranges->count; next++) {
        uint64_t limit = next < ranges->count ? ranges->list[next].start : UINT64_MAX;
        struct symbol symbol;
        for (uint64_t at = ranges->list[next - 1].start; at < limit; at += symbol.size) {
            const struct range *last = ranges_find_earlier(ranges, ranges->list + next, at);
            if (!choose_alias(table, ranges, last, at, &symbol))
                break;
            symbol =
                (struct symbol){symbol.name, at, MIN(symbol.address + symbol.size, limit) - at};
            g_array_append_val(tiles, symbol);
        }
    }
    return tiles;
}

static GHashTable *index_aliased(struct symbol_table *table)
{
    GHashTable *aliased = g_hash_table_new(g_str_hash, g_str_equal);
    const struct ranges *ranges = index_by_address(table, SYMBOL_FUNCTION);
    for (size_t i = 0; i < ranges->count; i++) {
        struct range *range = &ranges->list[i];
        bool shared = (i > 0 && range[-1].start == range->start) ||
                      (i + 1 < ranges->count && range[1].start == range->start);
        struct entry entry;
        if (shared && read_entry(table, range->item, &entry) && entry.symbol.name[0] == '_' &&
            !is_mangled(entry.symbol.name))
            g_hash_table_insert(aliased, (char *)entry.symbol.name, range);
    }
    return aliased;
}

const char *symbol_table_public_alias(struct symbol_table *table, const char *name)
{
    if (name[0] != '_')
        return NULL;
    if (!table->aliased)
        table->aliased = index_aliased(table);
    const struct range *range = g_hash_table_lookup(table->aliased, name);
    struct symbol symbol;
    return range && symbol_table_at(table, SYMBOL_FUNCTION, range->start, &symbol) ? symbol.name
                                                                                   : NULL;
}

bool symbol_table_named(const struct symbol_table *table, const char *name, struct symbol *symbol)
{
    size_t length = strlen(name);
    for (uint32_t i = 0; i < table->count; i++) {
        struct entry entry;
        if (read_entry(table, i, &entry) && strncmp(entry.symbol.name, name, length) == 0 &&
            (entry.symbol.name[length] == '\0' || entry.symbol.name[length] == '@')) {
            *symbol = entry.symbol;
            return true;
        }
    }
    return false;
}
