#include "target/common/objects.h"

#include <dlfcn.h>
#include <string.h>

#include "probe/elf_note.h"

/* glibc 2.35 and later. It takes no lock, whereas a fork can leave that of dl_iterate_phdr held. */
#pragma weak _dl_find_object

struct visit {
    bool (*visit)(const struct object *, void *);
    void *context;
};

static struct object object_make(uintptr_t bias, const char *path, const ElfW(Phdr) * segments,
                                 size_t count)
{
    uintptr_t start = UINTPTR_MAX, end = 0;
    for (const ElfW(Phdr) *at = segments; at < segments + count; at++) {
        if (at->p_type == PT_LOAD) {
            start = at->p_vaddr < start ? at->p_vaddr : start;
            end = at->p_vaddr + at->p_memsz;
        }
    }
    return (struct object){
        {bias + start, end ? end - start : 0}, bias, path ?: "", segments, count};
}

struct object object_at(const ElfW(Ehdr) * header)
{
    return object_make((uintptr_t)header, NULL,
                       (const void *)((const char *)header + header->e_phoff), header->e_phnum);
}

struct object object_of_ours(void)
{
    extern const ElfW(Ehdr) own_header __asm__("__ehdr_start")
        __attribute__((visibility("hidden")));
    return object_at(&own_header);
}

static int visit_one(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct object object =
        object_make(info->dlpi_addr, info->dlpi_name, info->dlpi_phdr, info->dlpi_phnum);
    const struct visit *visit = context;
    return object.span.size && visit->visit(&object, visit->context);
}

bool objects_visit(bool (*visit)(const struct object *, void *), void *context)
{
    return dl_iterate_phdr(visit_one, &(struct visit){visit, context});
}

struct search {
    uintptr_t address;
    struct object *found;
};

static bool take_if_holding(const struct object *object, void *context)
{
    struct search *search = context;
    if (!span_holds(object->span, search->address))
        return false;
    *search->found = *object;
    return true;
}

bool object_find(uintptr_t address, struct object *object)
{
    struct search search = {address, object};
    struct dl_find_object found;
    if (_dl_find_object) {
        if (_dl_find_object((void *)address, &found) != 0)
            return false;
        const ElfW(Ehdr) *header = found.dlfo_map_start;
        if (memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
            header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) <= 4096) {
            struct dl_phdr_info info = {
                .dlpi_addr = found.dlfo_link_map->l_addr,
                .dlpi_name = found.dlfo_link_map->l_name,
                .dlpi_phdr = (const void *)((const char *)header + header->e_phoff),
                .dlpi_phnum = header->e_phnum,
            };
            return visit_one(&info, sizeof info, &(struct visit){take_if_holding, &search});
        }
    }
    return objects_visit(take_if_holding, &search);
}

/* The loaded segment that has the first byte of `inner` in its file part. */
static const ElfW(Phdr) * segment_around(const struct object *object, ElfW(Addr) inner)
{
    for (size_t i = 0; i < object->segment_count; i++) {
        const ElfW(Phdr) *segment = &object->segments[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_R &&
            inner - segment->p_vaddr < segment->p_filesz)
            return segment;
    }
    return NULL;
}

struct unwind_table object_unwind_table(const struct object *object)
{
    for (size_t i = 0; i < object->segment_count; i++) {
        const ElfW(Phdr) *index = &object->segments[i];
        if (index->p_type != PT_GNU_EH_FRAME || !segment_around(object, index->p_vaddr))
            continue;
        /* .eh_frame may be in another segment than its index. */
        return (struct unwind_table){(const uint8_t *)object->span.start, object->span.size,
                                     object->span.start, .header = object->bias + index->p_vaddr};
    }
    return (struct unwind_table){.bytes = (const uint8_t *)""};
}

size_t object_build_id(const struct object *object, const uint8_t **id)
{
    for (size_t i = 0; i < object->segment_count; i++) {
        const ElfW(Phdr) *notes = &object->segments[i];
        if (notes->p_type != PT_NOTE || !segment_around(object, notes->p_vaddr))
            continue;
        struct cursor found = elf_note_find(
            cursor_over((const void *)(object->bias + notes->p_vaddr), notes->p_filesz), "GNU",
            NT_GNU_BUILD_ID);
        *id = found.at;
        if (cursor_left(&found))
            return cursor_left(&found);
    }
    return 0;
}
