#include "heap/leaks/dead_memory.h"

#include "machine/process.h"

#define GLIBC_ARENA ((uint64_t)64 << 20)
#define LARGEST_CONTROL_BLOCK 4096
#define CONTROL_BLOCK_ALIGNMENT 64
#define START_OF_BREAK_FIELD 45 /* in /proc/PID/stat, counted from the name */

static void add(GArray *dead, uint64_t start, uint64_t end)
{
    if (start < end)
        g_array_append_val(dead, ((struct page_run){start, end}));
}

static int compare_to_range(const void *address, const void *item)
{
    const struct heap_range *range = item;
    return (*(const uint64_t *)address >= range->end) - (*(const uint64_t *)address < range->start);
}

const struct heap_range *dead_memory_own_range(const struct heap_tap *tap, uint64_t address)
{
    const struct heap_range *range = tap->ranges->len
                                         ? bsearch(&address, tap->ranges->data, tap->ranges->len,
                                                   sizeof *range, compare_to_range)
                                         : NULL;
    return range && range->site ? range : NULL;
}

bool dead_memory_is_attached(const struct still *still)
{
    return still->target->library != 0;
}

/* Without address randomisation, the program's .bss can be in the same mapping. */
static uint64_t start_of_break(const struct target *target)
{
    g_autofree char *stat = process_read(target->process_fd, "stat", NULL);
    g_auto(GStrv) fields = g_strsplit(stat ? strrchr(stat, ')') : "", " ", -1);
    return g_strv_length(fields) > START_OF_BREAK_FIELD
               ? g_ascii_strtoull(fields[START_OF_BREAK_FIELD], NULL, 10)
               : UINT64_MAX;
}

/* What the program took with sbrk lies in between. */
static void add_break(GArray *dead, const struct heap_tap *tap, uint64_t start, uint64_t end)
{
    for (size_t i = 0; i < tap->ranges->len; i++) {
        const struct heap_range *range = &g_array_index(tap->ranges, struct heap_range, i);
        if (range->site && range->end > start && range->start < end) {
            add(dead, start, range->start);
            start = range->end;
        }
    }
    add(dead, start, end);
}

/* Each of a thread's heaps starts with its arena, the heap before, its size, and what is usable. */
static void add_glibc_heaps(GArray *dead, const struct still *still, const struct mapping *mapping)
{
    for (uint64_t at = (mapping->start + GLIBC_ARENA - 1) & -GLIBC_ARENA; at < mapping->end;
         at += GLIBC_ARENA) {
        uint64_t head[4];
        memory_read(&still->memory, at, head, sizeof head);
        if (head[0] && head[0] % GLIBC_ARENA <= 64 && head[1] % GLIBC_ARENA == 0 &&
            (head[1] || head[0] - at <= 64) && head[2] && head[2] <= head[3] &&
            head[3] <= MIN(GLIBC_ARENA, mapping->end - at))
            add(dead, at, at + head[3]);
    }
}

static void add_allocator(GArray *dead, const struct still *still, const struct heap_tap *tap)
{
    uint64_t inherited = tap->summary.inherited_break;
    for (size_t i = 0; i < still->target->mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(still->target->mappings, struct mapping, i);
        if (g_str_equal(mapping->name, "[heap]"))
            add_break(dead, tap, MAX(mapping->start, inherited ?: start_of_break(still->target)),
                      mapping->end);
        else if (!inherited && !mapping->inode && mapping->protection[1] == 'w')
            add_glibc_heaps(dead, still, mapping);
    }
    for (size_t i = 0; i < tap->ranges->len; i++) {
        const struct heap_range *range = &g_array_index(tap->ranges, struct heap_range, i);
        if (!range->site)
            add(dead, range->start, range->end);
    }
}

/* libc keeps it at the top of a thread's stack. Its first and third words point to itself. */
static uint64_t find_control_block(const struct still *still, const struct mapping *mapping)
{
    uint64_t words[LARGEST_CONTROL_BLOCK / sizeof(uint64_t)], start = mapping->end - sizeof words;
    memory_read(&still->memory, start, words, sizeof words);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i += CONTROL_BLOCK_ALIGNMENT / sizeof *words)
        if (words[i] == start + i * sizeof *words && words[i + 2] == words[i])
            return words[i];
    return 0;
}

static bool holds(const struct mapping *mapping, uint64_t address)
{
    return address >= mapping->start && address < mapping->end;
}

/*
 * Only a stack that the kernel or libc made is known to start where its mapping does. libc keeps
 * those of ended threads, whose control blocks still hold their results and their tables of TLS.
 */
static void add_stack(GArray *dead, const struct still *still, const struct heap_tap *tap,
                      const struct mapping *mapping)
{
    bool is_main = g_str_equal(mapping->name, "[stack]");
    const struct mapping *guard = mappings_find(still->target->mappings, mapping->start - 1);
    if (!is_main && (mapping->inode || !guard || !g_str_has_prefix(guard->protection, "---") ||
                     dead_memory_own_range(tap, mapping->start)))
        return;
    size_t users = 0;
    const struct still_thread *user = NULL;
    for (size_t i = 0; i < still->threads->len; i++) {
        const struct still_thread *thread = &g_array_index(still->threads, struct still_thread, i);
        if (holds(mapping, thread->stack) || holds(mapping, thread->thread_pointer)) {
            user = thread;
            users++;
        }
    }
    if (users == 1 && holds(mapping, user->stack) &&
        (is_main || (holds(mapping, user->thread_pointer) && user->stack < user->thread_pointer)))
        add(dead, mapping->start, user->stack);
    else if (!users && !is_main)
        add(dead, mapping->start, find_control_block(still, mapping));
}

GArray *dead_memory_find(const struct still *still, const struct heap_tap *tap)
{
    GArray *dead = g_array_copy(tap->own_ranges);
    if (heap_tap_is_complete(tap) && !dead_memory_is_attached(still))
        add_allocator(dead, still, tap);
    for (size_t i = 0; i < still->target->mappings->len; i++)
        add_stack(dead, still, tap, &g_array_index(still->target->mappings, struct mapping, i));
    page_runs_sort(dead);
    return dead;
}
