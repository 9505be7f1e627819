#include "snapshot/thread_stacks.h"

#include "machine/process.h"
#include "machine/remote/process.h"
#include "probe/thread_marks.h"

#define SMALLEST_STACK ((uint64_t)16 << 10)

struct search {
    int pid;
    uint64_t page_size;
    const GArray *mappings;
    GStringChunk *text;
    GArray *claims;
    const char *main_label;
};

static const char *thread_label(const struct search *search, const struct thread_marks *marks)
{
    g_autofree char *name = g_strndup(marks->name, sizeof marks->name);
    g_autofree char *label = thread_describe(marks->tid, name);
    return g_string_chunk_insert(search->text, label);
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

static void claim_for_thread(void *context, const struct thread_marks *marks)
{
    struct search *search = context;
    if (marks->tid == search->pid) {
        search->main_label = thread_label(search, marks);
        return;
    }
    const GArray *mappings = search->mappings;
    const struct mapping *mapping = mappings_find(mappings, marks->robust_list);
    if (mapping && is_anonymous(mapping)) {
        claims_add(search->claims, mapping->start,
                   (marks->robust_list | (search->page_size - 1)) + 1, thread_label(search, marks),
                   0);
        return;
    }
    mapping = mappings_find(mappings, marks->stack_pointer);
    if (mapping && is_anonymous(mapping) && guard_size(mappings, mapping) &&
        guard_size(mappings, mapping) <= 16 * search->page_size)
        claims_add(search->claims, mapping->start, mapping->end, thread_label(search, marks), 0);
}

static void visit_threads(int process_fd, struct search *search)
{
    if (!process_is_remote(process_fd)) {
        thread_marks_visit(process_fd, claim_for_thread, search);
        return;
    }
    PROCESS_FD fd = remote_process_with(process_fd, (const char *[]){READ_THREAD_MARKS, NULL});
    struct cursor bytes;
    struct thread_marks marks;
    if (remote_process_find(fd, READ_THREAD_MARKS, &bytes))
        for (const uint8_t *next; (next = cursor_take(&bytes, sizeof marks));)
            claim_for_thread(search, memcpy(&marks, next, sizeof marks));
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
    struct search search = {
        pid, machine_facts(process_machine(process_fd))->page_size, mappings, text, claims, NULL};
    search.main_label = thread_label(&search, &(struct thread_marks){.tid = pid});
    visit_threads(process_fd, &search);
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
            claims_add(claims, mapping->start, mapping->end, search.main_label, 1);
        /* glibc keeps the stacks of ended threads for new ones. Coroutines' look the same. */
        else if (!taken && is_anonymous(mapping) &&
                 mapping->end - mapping->start >= SMALLEST_STACK &&
                 guard_size(mappings, mapping) == search.page_size)
            claims_add(claims, mapping->start, mapping->end, "[no thread]", 1);
    }
    g_array_sort(claims, compare_claims);
    return claims;
}
