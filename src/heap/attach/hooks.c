#include "heap/attach/hooks.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "base/error.h"
#include "heap/tap.h"

#define MOST_SEGMENTS 64
#define MOST_SWAPS 100000
/* Of a file's zeroed data. Beyond that lie large arrays, which a search would only fault in. */
#define MOST_ZEROS (1 << 20)
#define MOST_DATA (256 << 20)
#define BATCH 8192

struct search {
    const struct target *target;
    struct pointer_swap pairs[HEAP_MOST_HOOKS];
    size_t pair_count;
    uint64_t lowest, highest; /* of what is looked for */
    GArray *swaps;
};

static void consider(struct search *search, uint64_t address, uint64_t word)
{
    for (size_t i = 0; i < search->pair_count && search->swaps->len < MOST_SWAPS; i++) {
        if (word == search->pairs[i].from) {
            struct pointer_swap swap = {address, word, search->pairs[i].to};
            g_array_append_val(search->swaps, swap);
            return;
        }
    }
}

static void search_range(struct search *search, uint64_t start, uint64_t end)
{
    g_autofree uint64_t *words = g_new(uint64_t, BATCH);
    for (uint64_t at = (start + 7) & -(uint64_t)8; at + 8 <= end; at += BATCH * 8) {
        ssize_t size = pread(search->target->memory_fd, words, MIN(end - at, BATCH * 8), (off_t)at);
        for (ssize_t i = 0; i < size / 8; i++)
            if (words[i] - search->lowest <= search->highest - search->lowest)
                consider(search, at + i * 8, words[i]);
    }
}

/* A file that is only mapped, and not loaded, has its data elsewhere or not at all. */
static bool is_loaded_at(const GArray *mappings, const struct mapping *first, uint64_t address,
                         const Elf64_Phdr *segment)
{
    const struct mapping *found = mappings_find(mappings, address);
    return found && found != first && found->inode == first->inode && found->protection[3] == 'p' &&
           found->offset + (address - found->start) == segment->p_offset;
}

static void search_file(struct search *search, const struct mapping *first)
{
    const struct target *target = search->target;
    Elf64_Ehdr header;
    Elf64_Phdr segments[MOST_SEGMENTS];
    if (pread(target->memory_fd, &header, sizeof header, (off_t)first->start) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return;
    ssize_t size =
        pread(target->memory_fd, segments, MIN(header.e_phnum, MOST_SEGMENTS) * sizeof *segments,
              (off_t)(first->start + header.e_phoff));
    uint64_t bias = first->start;
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *segments; i++) {
        const Elf64_Phdr *segment = &segments[i];
        if (segment->p_type == PT_LOAD && !segment->p_offset)
            bias = first->start - segment->p_vaddr;
        uint64_t start = bias + segment->p_vaddr;
        uint64_t length = MIN(segment->p_memsz, MIN(segment->p_filesz, MOST_DATA) + MOST_ZEROS);
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W &&
            is_loaded_at(target->mappings, first, start, segment))
            search_range(search, start, start + length);
    }
}

static void add_hook(struct search *search, const struct heap_hook *hook, bool to_wrappers)
{
    uint64_t from = to_wrappers ? hook->function : hook->wrapper, value;
    uint64_t to = to_wrappers ? hook->wrapper : hook->function;
    search->pairs[search->pair_count++] = (struct pointer_swap){0, from, to};
    search->lowest = MIN(search->lowest, from);
    search->highest = MAX(search->highest, from);
    struct pointer_swap symbol = {hook->symbol_value, from - hook->bias, to - hook->bias};
    if (symbol.address &&
        pread(search->target->memory_fd, &value, sizeof value, (off_t)symbol.address) > 0 &&
        value == symbol.from)
        g_array_append_val(search->swaps, symbol);
}

/* Reading a device's memory can act on it. */
static bool may_be_loaded(const struct mapping *mapping)
{
    return !mapping->offset && mapping->inode && mapping->protection[0] == 'r' &&
           mapping->protection[3] == 'p' && !g_str_has_prefix(mapping->name, "/dev/zero") &&
           !heap_owns_mapping(mapping);
}

GArray *hooks_find_swaps(const struct target *target, bool to_wrappers)
{
    struct search search = {target, .lowest = UINT64_MAX,
                            .swaps = g_array_new(FALSE, FALSE, sizeof(struct pointer_swap))};
    for (size_t i = 0; i < target->attachment.hook_count; i++)
        add_hook(&search, &target->attachment.hooks[i], to_wrappers);
    for (size_t i = 0; i < target->mappings->len; i++)
        if (may_be_loaded(&g_array_index(target->mappings, struct mapping, i)))
            search_file(&search, &g_array_index(target->mappings, struct mapping, i));
    return search.swaps;
}

gboolean hooks_swap(int tid, const GArray *swaps, GError **error)
{
    for (size_t i = 0; i < swaps->len; i++) {
        const struct pointer_swap *swap = &g_array_index(swaps, struct pointer_swap, i);
        if ((uint64_t)ptrace(PTRACE_PEEKDATA, tid, (void *)swap->address, NULL) == swap->from &&
            ptrace(PTRACE_POKEDATA, tid, (void *)swap->address, (void *)swap->to) != 0)
            return errno == ESRCH ? fail(error, ERROR_GONE, "it has ended")
                                  : fail_errno(error, "cannot write to its memory");
    }
    return TRUE;
}
