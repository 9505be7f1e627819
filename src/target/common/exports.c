#include "target/common/exports.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define VERSION_HIDDEN 0x8000

__attribute__((section(".data"))) const struct link_map *exports_scope;

static struct exports exports_at(uintptr_t bias, const ElfW(Dyn) * entry)
{
    struct exports exports = {.bias = bias};
    for (; entry && entry->d_tag != DT_NULL; entry++) {
        /* glibc mostly adds the bias to these in place, and musl never does. */
        uintptr_t address = entry->d_un.d_ptr;
        void *place = (void *)(address >= bias ? address : address + bias);
        if (entry->d_tag == DT_SYMTAB)
            exports.symbols = place;
        else if (entry->d_tag == DT_STRTAB)
            exports.names = place;
        else if (entry->d_tag == DT_VERSYM)
            exports.versions = place;
        else if (entry->d_tag == DT_GNU_HASH)
            exports.gnu_hash = place;
        else if (entry->d_tag == DT_HASH)
            exports.old_hash = place;
        else if (entry->d_tag == DT_RELA)
            exports.relocations = place;
        else if (entry->d_tag == DT_RELASZ)
            exports.relocations_size = entry->d_un.d_val;
    }
    return exports;
}

struct exports exports_of(const struct object *object)
{
    const ElfW(Dyn) *entry = NULL;
    for (size_t i = 0; i < object->segment_count; i++)
        if (object->segments[i].p_type == PT_DYNAMIC)
            entry = (const void *)(object->bias + object->segments[i].p_vaddr);
    return exports_at(object->bias, entry);
}

/* An attached library looks up strcmp with this. */
static bool names_are_equal(const char *a, const char *b)
{
    for (; *a && *a == *b; a++)
        b++;
    return *a == *b;
}

static bool is_export(const struct exports *exports, uint32_t index, const char *name)
{
    const ElfW(Sym) *symbol = &exports->symbols[index];
    return symbol->st_shndx != SHN_UNDEF && symbol->st_value &&
           !(exports->versions && exports->versions[index] & VERSION_HIDDEN) &&
           names_are_equal(exports->names + symbol->st_name, name);
}

ElfW(Sym) * exports_symbol(const struct exports *exports, const char *name)
{
    const uint32_t *table = exports->gnu_hash;
    if (!exports->symbols || !exports->names)
        return NULL;
    if (!table) {
        for (uint32_t i = 0; exports->old_hash && i < exports->old_hash[1]; i++)
            if (is_export(exports, i, name))
                return &exports->symbols[i];
        return NULL;
    }
    /* The counts of buckets, of symbols without a hash, and of filter words; then those lists. */
    const uint32_t *buckets = table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof *table);
    const uint32_t *hashes = buckets + table[0] - table[1];
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (unsigned char)*at;
    for (uint32_t i = table[0] ? buckets[hash % table[0]] : 0; i; i = hashes[i] & 1 ? 0 : i + 1)
        if ((hashes[i] | 1) == (hash | 1) && is_export(exports, i, name))
            return &exports->symbols[i];
    return NULL;
}

void *exports_address(const struct exports *exports, const char *name)
{
    const ElfW(Sym) *symbol = exports_symbol(exports, name);
    void *address = symbol ? (void *)(exports->bias + symbol->st_value) : NULL;
    bool is_resolver = symbol && ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
#ifdef __aarch64__
    return is_resolver ? ((void *(*)(uint64_t))address)(getauxval(AT_HWCAP)) : address;
#else
    return is_resolver ? ((void *(*)(void))address)() : address;
#endif
}

void *exports_search_scope(const char *name, struct exports *file)
{
    for (const struct link_map *map = exports_scope; map; map = map->l_next) {
        *file = exports_at(map->l_addr, map->l_ld);
        void *address = exports_address(file, name);
        if (address || exports_symbol(file, "__libc_start_main"))
            return address;
    }
    return NULL;
}

struct search {
    const struct object *ours;
    bool is_past_ours;
    const char *const *names;
    void **functions;
    size_t count;
};

static bool search_object(const struct object *object, void *context)
{
    struct search *search = context;
    struct exports exports = exports_of(object);
    for (size_t i = 0; search->is_past_ours && i < search->count; i++)
        if (!search->functions[i])
            search->functions[i] = exports_address(&exports, search->names[i]);
    search->is_past_ours |= object->span.start == search->ours->span.start;
    return false;
}

void exports_find_next(const struct object *ours, const char *const *names, void **functions,
                       size_t count)
{
    struct exports file;
    for (size_t i = 0; exports_scope && i < count; i++)
        functions[i] = exports_search_scope(names[i], &file);
    if (!exports_scope)
        objects_visit(search_object, &(struct search){ours, false, names, functions, count});
}

void exports_withdraw_missing(const struct object *ours, const char *const *names,
                              void *const *functions, size_t count)
{
    /* Our symbols lie in our first segment, before their names. */
    struct exports exports = exports_of(ours);
    size_t size = (uintptr_t)exports.names - ours->span.start;
    bool writable = false;
    for (size_t i = 0; i < count; i++) {
        ElfW(Sym) *symbol = functions[i] ? NULL : exports_symbol(&exports, names[i]);
        if (symbol && !writable)
            writable = syscall(SYS_mprotect, ours->span.start, size, PROT_READ | PROT_WRITE) == 0;
        /* Both loaders pass over a symbol whose value is 0. */
        if (symbol && writable)
            symbol->st_value = 0;
    }
    if (writable)
        syscall(SYS_mprotect, ours->span.start, size, PROT_READ);
}
