#include "snapshot/thread_stacks.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "machine/process.h"

#define SMALLEST_STACK ((uint64_t)16 << 10)

static const char *thread_label(int process_fd, int tid, GStringChunk *text)
{
    g_autofree char *label = process_describe_thread(process_fd, tid);
    return g_string_chunk_insert(text, label);
}

/* glibc registers this list for each thread, and keeps it in the top page of the thread's stack. */
static uint64_t robust_list(int tid)
{
    uint64_t head = 0;
    size_t size;
    return syscall(SYS_get_robust_list, tid, &head, &size) == 0 ? head : 0;
}

/* "202 0x55 0x80 0x0 0x0 0x0 0x0 0x7f21e9c0 0x7f21f0d6" ends with SP and PC. Or it is "running". */
static uint64_t stack_pointer(int process_fd, int tid)
{
    g_autofree char *line = process_read_thread(process_fd, tid, "syscall");
    g_auto(GStrv) words = g_strsplit(line ?: "", " ", -1);
    guint count = g_strv_length(words);
    return count >= 3 ? g_ascii_strtoull(words[count - 2], NULL, 16) : 0;
}

static bool is_anonymous(const struct mapping *mapping)
{
    return !mapping->inode && (!*mapping->name || g_str_has_prefix(mapping->name, "[anon:"));
}

/* The size of the inaccessible mapping just below, or 0. */
static uint64_t guard_size(const GArray *mappings, const struct mapping *mapping)
{
    const struct mapping *below = mappings_find(mappings, mapping->start - 1);
    return below && is_anonymous(below) && g_str_has_prefix(below->protection, "---")
               ? below->end - below->start
               : 0;
}

static void claim_for_thread(int process_fd, int tid, const GArray *mappings, GStringChunk *text,
                             GArray *claims)
{
    uint64_t address = robust_list(tid), page = (uint64_t)getpagesize();
    const struct mapping *mapping = mappings_find(mappings, address);
    if (mapping && is_anonymous(mapping)) {
        claims_add(claims, mapping->start, (address | (page - 1)) + 1,
                   thread_label(process_fd, tid, text), 0);
        return;
    }
    mapping = mappings_find(mappings, stack_pointer(process_fd, tid));
    if (mapping && is_anonymous(mapping) && guard_size(mappings, mapping) &&
        guard_size(mappings, mapping) <= 16 * page)
        claims_add(claims, mapping->start, mapping->end, thread_label(process_fd, tid, text), 0);
}

/* Stacks without guard pages share a mapping. The one that ends first then claims first. */
static int compare_claims(const void *a, const void *b)
{
    const struct claim *first = a, *second = b;
    if (first->end != second->end)
        return first->end > second->end ? 1 : -1;
    return (int)first->owner - (int)second->owner;
}

GArray *thread_stacks_find(int pid, int process_fd, const GArray *mappings, GStringChunk *text)
{
    GArray *claims = claims_new();
    g_autoptr(GArray) threads = process_threads(process_fd);
    for (size_t i = 0; i < threads->len; i++)
        if (g_array_index(threads, int, i) != pid)
            claim_for_thread(process_fd, g_array_index(threads, int, i), mappings, text, claims);
    g_array_sort(claims, compare_claims);

    g_autoptr(GArray) of_threads = g_array_copy(claims);
    for (size_t i = 0, next = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        while (next < of_threads->len &&
               g_array_index(of_threads, struct claim, next).end <= mapping->start)
            next++;
        bool taken = next < of_threads->len &&
                     g_array_index(of_threads, struct claim, next).start < mapping->end;
        if (g_str_equal(mapping->name, "[stack]"))
            claims_add(claims, mapping->start, mapping->end, thread_label(process_fd, pid, text),
                       1);
        /* glibc keeps the stacks of ended threads for new ones. Coroutines' look the same. */
        else if (!taken && is_anonymous(mapping) &&
                 mapping->end - mapping->start >= SMALLEST_STACK &&
                 guard_size(mappings, mapping) == (uint64_t)getpagesize())
            claims_add(claims, mapping->start, mapping->end, "[no thread]", 1);
    }
    g_array_sort(claims, compare_claims);
    return claims;
}
