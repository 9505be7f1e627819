#include "heap/leaks/still.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

#include "base/error.h"
#include "heap/attach/census.h"
#include "heap/attach/refusals.h"
#include "machine/pagemap.h"
#include "machine/process.h"
#include "machine/smaps.h"

#define RED_ZONE 128
#define VECTOR_WORDS 2048
#define EXIT_MICROSECONDS 1000
#define MOST_EXIT_WAITS 200

static void thread_clear(void *thread)
{
    g_array_unref(((struct still_thread *)thread)->registers);
}

static void add_thread(struct still *still, int tid, const struct heap_ending *ending)
{
    struct still_thread thread = {tid, .registers = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    struct user_regs_struct at = {0};
    if (still->tracees && ptrace(PTRACE_GETREGS, tid, NULL, &at) != 0) {
        thread_clear(&thread);
        return;
    }
    if (ending && (!still->tracees || at.fs_base == ending->thread_pointer)) {
        thread.stack = ending->stack;
        thread.thread_pointer = ending->thread_pointer;
    } else {
        uint64_t words[VECTOR_WORDS];
        struct iovec vectors = {words, sizeof words};
        thread.stack = at.rsp - RED_ZONE;
        thread.thread_pointer = at.fs_base;
        g_array_append_vals(thread.registers, &at, sizeof at / sizeof *words);
        if (ptrace(PTRACE_GETREGSET, tid, (void *)NT_X86_XSTATE, &vectors) == 0 ||
            ptrace(PTRACE_GETREGSET, tid, (void *)NT_PRFPREG, &vectors) == 0)
            g_array_append_vals(thread.registers, words, vectors.iov_len / sizeof *words);
    }
    g_array_append_val(still->threads, thread);
}

/* A thread may start another before it stops. One that cannot be seized may be on its way out. */
static gboolean stop_threads(struct still *still, struct heap_tap *tap, GError **error)
{
    struct tracees *tracees = still->tracees = tracees_new();
    for (int waits = 0;;) {
        size_t before = tracees->tids->len;
        g_autoptr(GArray) tids = process_threads(still->target->process_fd);
        if (!tracees_stop(tracees, (const int *)tids->data, tids->len, error))
            return FALSE;
        if (tap->gate.held)
            heap_gate_beat(&tap->gate);
        if (tracees->tids->len > before)
            continue;
        size_t done = 0;
        for (; done < tids->len; done++) {
            int tid = g_array_index(tids, int, done);
            if (!tracees_have(tracees, tid) &&
                !refusals_explain_running(still->target, tid,
                                          waits == MOST_EXIT_WAITS ? error : NULL))
                break;
        }
        if (done == tids->len)
            return before || fail(error, ERROR_GONE, "it has ended");
        if (waits++ == MOST_EXIT_WAITS)
            return FALSE;
        g_usleep(EXIT_MICROSECONDS);
    }
}

/* smaps walks every page, so the flags are from just before the pause. */
static gboolean read_mappings(struct still *still, const struct heap_tap *tap,
                              const GArray *flagged, GError **error)
{
    struct stat state = {0};
    fstat(tap->image->state_fd, &state);
    if (!target_refresh(still->target, error))
        return FALSE;
    bool has_state = false;
    GArray *mappings = still->target->mappings;
    for (size_t i = 0; i < mappings->len; i++) {
        struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        mappings_carry_flags(flagged, mapping);
        has_state |= mapping->inode == state.st_ino && mapping->device == state.st_dev;
    }
    return has_state || fail(error, ERROR_GONE, "it has ended, or started another program");
}

static bool is_ours(const struct heap_tap *tap, const struct mapping *mapping)
{
    uint64_t at = mapping->start;
    for (size_t i = 0; i < tap->own_ranges->len; i++) {
        const struct page_run *run = &g_array_index(tap->own_ranges, struct page_run, i);
        at = run->start <= at ? MAX(at, run->end) : at;
    }
    return at >= mapping->end || heap_owns_mapping(mapping);
}

enum pages {
    PAGES_FORKED = 1,
    PAGES_NOT_FORKED = 2, /* or shared, so that they go on changing in the copy */
};

static gboolean add_pages(struct still *still, const struct heap_tap *tap, int process_fd,
                          unsigned wanted, GError **error)
{
    CLEARED(pagemap) pagemap;
    gboolean is_read = pagemap_open(&pagemap, process_fd, PAGEMAP_TO_WALK, error);
    for (size_t i = 0; is_read && i < still->target->mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(still->target->mappings, struct mapping, i);
        bool is_forked = mapping->protection[3] != 's' && !(mapping->flags & MAPPING_NOT_FORKED);
        if (wanted & (is_forked ? PAGES_FORKED : PAGES_NOT_FORKED) && !is_ours(tap, mapping))
            is_read = memory_add_mapping(&still->memory, &pagemap, mapping, error);
    }
    return is_read && pagemap_check_alive(&pagemap, error);
}

static gboolean make_copy(struct still *still, const struct heap_tap *tap, GError **error)
{
    const struct target *target = still->target;
    for (size_t i = 0; i < target->mappings->len; i++)
        if (g_array_index(target->mappings, struct mapping, i).flags & MAPPING_USER_FAULTS)
            return fail(error, ERROR_FAILED, "it uses userfaultfd, which a fork would alert");
    if (!target->gadgets.signal_return)
        return fail(error, ERROR_FAILED, "its libc is unknown");
    const struct mapping *state = heap_tap_find(target->mappings);
    uint64_t pid_address = state ? state->start + offsetof(struct heap_state, copy_pid) : 0;
    return add_pages(still, tap, target->process_fd, PAGES_NOT_FORKED, error) &&
           memory_keep(&still->memory, error) &&
           copy_make(&still->copy, target,
                     g_array_index(still->threads, struct still_thread, 0).tid, pid_address, error);
}

static void try_to_copy(struct still *still, const struct heap_tap *tap)
{
    g_autoptr(GError) failure = NULL;
    if (make_copy(still, tap, &failure))
        return;
    still->why_held = g_strdup(failure->message);
    g_array_set_size(still->memory.runs, 0);
    g_hash_table_remove_all(still->memory.kept);
}

struct still *still_new(struct heap_tap *tap, const struct heap_ending *ending, GError **error)
{
    OWNED(still) still = g_new0(struct still, 1);
    still->threads = g_array_new(FALSE, FALSE, sizeof(struct still_thread));
    g_array_set_clear_func(still->threads, thread_clear);
    still->memory = memory_make();
    struct target *target = still->target = target_new(tap->image->about.pid, error);
    if (!target || !refusals_check_reading(target, error))
        return NULL;
    still->memory.memory_fd = target->memory_fd;
    struct process_stat stat;
    if (!process_read_stat(tap->image->process_fd, &stat))
        return fail(error, ERROR_GONE, "it has ended"), NULL;
    /* A lone thread that waits for us has its signals blocked, so that needs no ptrace. */
    bool stands_still = ending && stat.threads == 1;
    if (!stands_still)
        target_find_libc(target, NULL);
    g_autoptr(GArray) flagged = smaps_read(target->process_fd, true, error);
    if (!flagged || (!ending && !threads_await_no_write(target->process_fd, error)))
        return NULL;

    heap_tap_hold(tap, true);
    page_runs_sort(tap->own_ranges);
    if ((!stands_still && !stop_threads(still, tap, error)) ||
        !read_mappings(still, tap, flagged, error))
        return NULL;
    for (size_t i = 0; still->tracees && i < still->tracees->tids->len; i++)
        add_thread(still, g_array_index(still->tracees->tids, int, i), ending);
    if (stands_still)
        add_thread(still, target->pid, ending);
    if (!still->threads->len)
        return fail(error, ERROR_GONE, "it has ended"), NULL;
    if (!stands_still && stat.state != 'T')
        try_to_copy(still, tap);
    heap_tap_let_go(tap);
    if (still->copy.pid) {
        g_clear_pointer(&still->tracees, tracees_free);
        copy_settle(&still->copy, target);
        still->memory.memory_fd = still->copy.memory_fd;
    }
    return g_steal_pointer(&still);
}

/* The process may have changed a mapping's advice after its flags were read. */
static gboolean check_copy(const struct still *still, const struct heap_tap *tap, GError **error)
{
    g_autoptr(GArray) copied = smaps_read(still->copy.process_fd, true, error);
    for (size_t i = 0; copied && i < still->target->mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(still->target->mappings, struct mapping, i);
        const struct mapping *twin = mappings_find(copied, mapping->start);
        if ((!twin || twin->flags & MAPPING_NOT_FORKED) && !(mapping->flags & MAPPING_NOT_FORKED) &&
            mapping->protection[3] != 's' && !is_ours(tap, mapping))
            return fail(error, ERROR_BUSY, "it changed its mappings during the scan; try again");
    }
    return copied != NULL;
}

gboolean still_find_pages(struct still *still, const struct heap_tap *tap, GError **error)
{
    gboolean found = still->copy.pid
                         ? check_copy(still, tap, error) &&
                               add_pages(still, tap, still->copy.process_fd, PAGES_FORKED, error)
                         : add_pages(still, tap, still->target->process_fd,
                                     PAGES_FORKED | PAGES_NOT_FORKED, error);
    page_runs_sort(still->memory.runs);
    return found;
}

void still_free(struct still *still)
{
    g_clear_pointer(&still->tracees, tracees_free);
    copy_end(&still->copy, still->target);
    g_clear_pointer(&still->target, target_free);
    g_array_unref(still->threads);
    memory_clear(&still->memory);
    g_free(still->why_held);
    g_free(still);
}
