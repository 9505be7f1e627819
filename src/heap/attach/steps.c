#include "heap/attach/steps.h"

#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "heap/attach/census.h"
#include "heap/attach/hooks.h"
#include "heap/attach/library_image.h"
#include "heap/attach/refusals.h"
#include "machine/process.h"

#define YOUTH (5 * SECOND)
#define RETRY_MICROSECONDS 10000
#define MOST_RETRIES 100
#define SWAP_ROUNDS 3

static gboolean call_library(struct target *target, struct loan *loan, const uint64_t arguments[6],
                             int64_t *result, GError **error)
{
    static const char *const causes[] = {
        [-ATTACH_UNKNOWN_LIBC] = "its libc lacks what the heap library needs",
        [-ATTACH_STILL_STARTING] = "it is still loading its libraries; try again",
        [-ATTACH_OWN_ALLOCATOR] = ("it has an allocator linked in; link it with the allocator as a "
                                   "shared library, or with libc's"),
        [-ATTACH_SANITIZER] = "it has the allocator of ASan or another sanitizer; build it without",
        [-ATTACH_IN_USE] = "one of its threads does not leave the heap library; try again",
        [-ATTACH_NO_ROOM] = "it has no descriptors or address space to spare (see ulimit -n, -v)",
        [-ATTACH_TAKEN] = "another proclens has just attached to it",
    };
    if (!loan_call(loan, target->library + library_image()->entry, arguments, result, error))
        return FALSE;
    target->is_occupied = *result == ATTACH_IN_USE;
    bool may_pass =
        target->is_occupied || *result == ATTACH_STILL_STARTING || *result == ATTACH_TAKEN;
    return *result >= 0 || fail(error, may_pass ? ERROR_BUSY : ERROR_FAILED, "%s",
                                causes[CLAMP(-(uint64_t)*result, 1, G_N_ELEMENTS(causes) - 1)]);
}

static gboolean write_attachment(const struct target *target, size_t offset, const void *bytes,
                                 size_t size, GError **error)
{
    uint64_t place = target->library + library_image()->attachment + offset;
    return pwrite(target->memory_fd, bytes, size, (off_t)place) == (ssize_t)size ||
           fail_errno(error, "cannot write to its memory");
}

static gboolean ask(struct target *target, struct loan *loan, enum attach_request request,
                    int64_t *result, GError **error)
{
    uint64_t ticket = clock_now();
    return write_attachment(target, offsetof(struct heap_attachment, ticket), &ticket,
                            sizeof ticket, error) &&
           call_library(target, loan, LOAN_ARGUMENTS(request, ticket), result, error);
}

static gboolean fill_and_map(struct target *target, struct loan *loan, uint64_t fd, GError **error)
{
    const struct library_image *image = library_image();
    int ours = thread_take_descriptor(loan_tid(loan), target->pid, (int)fd,
                                      "/memfd:" HEAP_LIBRARY_PREFIX, error);
    if (ours < 0)
        return FALSE;
    bool is_written = pwrite(ours, image->bytes, image->size, 0) == (ssize_t)image->size ||
                      fail_errno(error, "cannot hand it the heap library");
    close(ours);
    const char *what = "map the heap library";
    const int writable = PROT_READ | PROT_WRITE, fixed = MAP_PRIVATE | MAP_FIXED;
    uint64_t start;
    if (!is_written ||
        !loan_system_call(loan, what, SYS_mmap,
                          LOAN_ARGUMENTS(0, image->end, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd),
                          &start, error))
        return FALSE;
    target->library = start;
    return loan_system_call(loan, what, SYS_mmap,
                            LOAN_ARGUMENTS(target->library + image->data,
                                           image->zeros - image->data, writable, fixed, fd,
                                           image->data_offset),
                            &start, error) &&
           loan_system_call(loan, what, SYS_mmap,
                            LOAN_ARGUMENTS(target->library + image->zeros,
                                           image->end - image->zeros, writable,
                                           fixed | MAP_ANONYMOUS, -1),
                            &start, error);
}

static bool is_young(const struct target *target)
{
    struct process_stat stat;
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return process_read_stat(target->process_fd, &stat) &&
           now.tv_sec * SECOND - (int64_t)stat.start_ticks * (SECOND / sysconf(_SC_CLK_TCK)) <
               YOUTH;
}

/* On failure, nothing of it stays. */
static gboolean load_library(struct target *target, struct loan *loan, GError **error)
{
    uint64_t fd, unused;
    int64_t result;
    if (!loan_system_call(loan, "make a memory file", SYS_memfd_create,
                          LOAN_ARGUMENTS(loan_text(loan), MFD_CLOEXEC), &fd, error))
        return FALSE;
    gboolean is_mapped = fill_and_map(target, loan, fd, error);
    loan_system_call(loan, "close", SYS_close, LOAN_ARGUMENTS(fd), &unused, NULL);
    if (is_mapped &&
        call_library(target, loan, LOAN_ARGUMENTS(ATTACH_LINK, target->loader, is_young(target)),
                     &result, error))
        return TRUE;
    if (target->library)
        loan_system_call(loan, "unmap", SYS_munmap,
                         LOAN_ARGUMENTS(target->library, library_image()->end), &unused, NULL);
    target->library = 0;
    return FALSE;
}

static gboolean give_state(struct target *target, struct loan *loan, struct reception *reception,
                           bool may_connect, GError **error)
{
    char address[sizeof target->attachment.address] = "";
    g_strlcpy(address, may_connect ? reception_address(reception) : "", sizeof address);
    int64_t result;
    if (!write_attachment(target, offsetof(struct heap_attachment, address), address,
                          sizeof address, error) ||
        !ask(target, loan, ATTACH_OPEN, &result, error))
        return FALSE;
    int connection =
        thread_take_descriptor(loan_tid(loan), target->pid, (int)result, "socket:", error);
    bool is_answered = connection >= 0 && (reception_admit(reception, target->pid, connection) ||
                                           fail_errno(error, "cannot make its tables"));
    close(connection);
    /* That closes its sockets in any case. */
    return ask(target, loan, ATTACH_BEGIN, &result, is_answered ? error : NULL) && is_answered;
}

static struct loan *borrow(const struct target *target, int tid, GError **error)
{
    if (tid && !target_has_same_program(target)) {
        fail(error, ERROR_GONE, "it has started another program");
        return NULL;
    }
    /* It may have shut itself in since it was last asked. */
    return tid && refusals_check_borrowing(target, tid, error)
               ? loan_new(tid, target->memory_fd, target->gadgets, library_image()->name, error)
               : NULL;
}

static gboolean try_to_prepare(struct target *target, struct reception *reception, bool may_connect,
                               GError **error)
{
    OWNED(tracees) tracees = tracees_new();
    OWNED(loan) loan = borrow(target, threads_stop_one(target->process_fd, tracees, error), error);
    return loan && (target->library || load_library(target, loan, error)) &&
           give_state(target, loan, reception, may_connect, error);
}

/* Whether to go round again after a failure that may pass. */
static bool should_retry(int *retries, GError **error)
{
    if (!g_error_matches(*error, PROCLENS_ERROR, ERROR_BUSY) || ++*retries == MOST_RETRIES)
        return false;
    g_clear_error(error);
    g_usleep(RETRY_MICROSECONDS);
    return true;
}

static gboolean find_libc(struct target *target, GError **error)
{
    for (int retries = 0; retries < MOST_RETRIES && is_young(target); retries++) {
        if (target_find_libc(target, NULL))
            return TRUE;
        g_usleep(RETRY_MICROSECONDS);
        if (!target_refresh(target, error))
            return FALSE;
    }
    return target_find_libc(target, error);
}

/* A library that is in use was left by a proclens that was killed, or is another's by now. */
static gboolean prepare_patiently(struct target *target, struct reception *reception,
                                  bool may_connect, GError **error)
{
    for (int retries = 0;;) {
        if (target->attachment.is_in_use && !target_restore(target, error))
            return FALSE;
        if (try_to_prepare(target, reception, may_connect, error))
            return TRUE;
        if (!should_retry(&retries, error) || !target_refresh(target, error) ||
            !refusals_check(target, error))
            return FALSE;
    }
}

gboolean target_prepare(struct target *target, struct reception *reception, GError **error)
{
    bool may_connect;
    if (!refusals_check(target, error) || !refusals_check_filters(target, &may_connect, error) ||
        !find_libc(target, error))
        return FALSE;
    if (prepare_patiently(target, reception, may_connect, error))
        return TRUE;
    if (!target->is_occupied)
        return FALSE;
    /* A thread that has jumped out of a wrapper looks like one whose signal handler will return to
       it. So that copy keeps its memory, but passes for unlinked, and a new one is loaded. */
    g_clear_error(error);
    return write_attachment(target, offsetof(struct heap_attachment, hook_count), &(uint32_t){0},
                            sizeof(uint32_t), error) &&
           target_refresh(target, error) &&
           prepare_patiently(target, reception, may_connect, error);
}

/* A later round finds what the loader bound, or the program copied, during the one before. */
static gboolean swap_pointers(struct target *target, bool to_wrappers, GError **error)
{
    for (int round = 0, retries = 0; round < SWAP_ROUNDS;) {
        OWNED(thread_census) census = thread_census_new(target->process_fd);
        if (!target_refresh(target, error))
            return FALSE;
        if (!target->library)
            return fail(error, ERROR_GONE, "it has started another program");
        g_autoptr(GArray) swaps = hooks_find_swaps(target, to_wrappers);
        if (!swaps->len)
            break;
        OWNED(tracees) tracees = tracees_new();
        int tid = thread_census_stop_active(census, tracees, error);
        if (tid ? !hooks_swap(tid, swaps, error) : !should_retry(&retries, error))
            return FALSE;
        round += tid != 0;
    }
    return TRUE;
}

gboolean target_hook(struct target *target, GError **error)
{
    return swap_pointers(target, true, error);
}

static gboolean try_to_reset(struct target *target, GError **error)
{
    OWNED(thread_census) census = thread_census_new(target->process_fd);
    OWNED(tracees) tracees = tracees_new();
    int tid = thread_census_stop_active(census, tracees, error);
    for (size_t i = 0; tid && i < tracees->tids->len; i++) {
        struct user_regs_struct at;
        if (ptrace(PTRACE_GETREGS, g_array_index(tracees->tids, int, i), NULL, &at) == 0 &&
            at.rip - target->library < library_image()->end)
            return fail(error, ERROR_BUSY, "its threads do not leave the heap library; try again");
    }
    OWNED(loan) loan = borrow(target, tid, error);
    int64_t result;
    return loan && ask(target, loan, ATTACH_RESET, &result, error);
}

gboolean target_restore(struct target *target, GError **error)
{
    if (!target_find_libc(target, error) || !swap_pointers(target, false, error))
        return FALSE;
    for (int retries = 0; !try_to_reset(target, error);)
        if (!should_retry(&retries, error))
            return FALSE;
    return TRUE;
}
