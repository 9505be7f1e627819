/*
 * Until our imports are bound, this code calls nothing outside the library. It reads only the
 * loader and the files up to libc in its list, which were there at the start and are never
 * unloaded.
 */
#include "target/heap/attach_link.h"

#define PROCLENS_DISABLE /* only its numbers are needed */
#include "proclens.h"
#include "target/common/exports.h"
#include "target/heap/next.h"
#include "target/heap/reports.h"
#include "target/heap/wrap_new.h"

#define LOWEST_STRING 0x400000 /* a pointer into libc is below this until it is relocated */

static const struct link_map *first_file(const struct object *loader)
{
    struct exports exports = exports_of(loader);
    const struct r_debug *of_glibc = exports_address(&exports, "_r_debug");
    const struct r_debug *const *of_musl = exports_address(&exports, "_dl_debug_addr");
    const struct r_debug *debug = of_glibc ?: of_musl ? *of_musl : NULL;
    return debug ? debug->r_map : NULL;
}

/* libc sets the program's name once every file is relocated. */
static bool has_started(void)
{
    struct exports file;
    const char *const *name = exports_search_scope("program_invocation_name", &file);
    return name && (uintptr_t)*name >= LOWEST_STRING && **name;
}

static bool bind_imports(const struct object *ours, const struct object *loader)
{
    struct exports own = exports_of(ours), of_loader = exports_of(loader), file;
    for (size_t i = 0; i < own.relocations_size / sizeof *own.relocations; i++) {
        const ElfW(Rela) *relocation = &own.relocations[i];
        const ElfW(Sym) *symbol = &own.symbols[ELF64_R_SYM(relocation->r_info)];
        const char *name = own.names + symbol->st_name;
        if (symbol == own.symbols)
            continue;
        void *address = exports_search_scope(name, &file) ?: exports_address(&of_loader, name);
        if (!address && ELF64_ST_BIND(symbol->st_info) != STB_WEAK)
            return false;
        *(void **)(ours->bias + relocation->r_offset) = address;
    }
    return true;
}

static void add_hook(struct heap_attachment *attachment, uint32_t *count, const char *name)
{
    struct exports own = exports_of(&next.ours), file;
    void *function = exports_search_scope(name, &file), *wrapper = exports_address(&own, name);
    if (function && wrapper && *count < HEAP_MOST_HOOKS)
        attachment->hooks[(*count)++] =
            (struct heap_hook){(uintptr_t)function, (uintptr_t)wrapper,
                               (uintptr_t)&exports_symbol(&file, name)->st_value, file.bias};
}

static void list_hooks(struct heap_attachment *attachment)
{
#define NAME(function) #function,
    static const char *const names[] = {MEMORY_FUNCTIONS(NAME) "mmap64"};
    uint32_t count = 0;
    attachment->hooks[count++] =
        (struct heap_hook){.function = PROCLENS_ABSENT, .wrapper = (uintptr_t)reports_take};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        add_hook(attachment, &count, names[i]);
    const char *name;
    for (size_t i = 0; (name = wrap_new_needed(&i));)
        add_hook(attachment, &count, name);
    publish(attachment->hook_count, count);
}

long attach_link(const void *loader_header, bool is_young, struct heap_attachment *attachment)
{
    struct object ours = object_of_ours(), loader = object_at(loader_header);
    struct exports own = exports_of(&ours), file;
    for (size_t i = 0; i < own.relocations_size / sizeof *own.relocations; i++)
        if (ELF64_R_TYPE(own.relocations[i].r_info) == R_X86_64_RELATIVE)
            *(uintptr_t *)(ours.bias + own.relocations[i].r_offset) =
                ours.bias + own.relocations[i].r_addend;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);

    exports_scope = first_file(&loader);
    if (is_young && !(exports_scope && has_started()))
        return ATTACH_STILL_STARTING;
    if (!exports_scope || !exports_search_scope("malloc", &file))
        return ATTACH_UNKNOWN_LIBC;
    bool is_in_program = file.bias == exports_scope->l_addr;
    if (exports_search_scope("__sanitizer_get_allocated_size", &file))
        return ATTACH_SANITIZER;
    if (is_in_program)
        return ATTACH_OWN_ALLOCATOR;
    if (!bind_imports(&ours, &loader))
        return ATTACH_UNKNOWN_LIBC;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    next_find_attached(&loader);
    wrap_new_start();
    list_hooks(attachment);
    return 0;
}
