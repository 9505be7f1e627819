/*
 * A thread may be on a coroutine's stack, of unknown size and with data just below it. Its own
 * stack is then asleep, and has room at the far end.
 */
#include "heap/attach/spare_stack.h"

#include <unistd.h>

#include "machine/process.h"
#include "machine/smaps.h"
#include "machine/status.h"

#define RED_ZONE 128

/* libc puts a thread's control block at the top of its stack, and a guard below. */
static const struct mapping *stack_of_thread(const GArray *mappings, uint64_t thread_pointer)
{
    const struct mapping *stack = mappings_find(mappings, thread_pointer);
    const struct mapping *guard = stack ? mappings_find(mappings, stack->start - 1) : NULL;
    return guard && !guard->inode && guard->protection[0] == '-' && !*stack->name ? stack : NULL;
}

static const struct mapping *first_stack(const GArray *mappings)
{
    for (size_t i = mappings->len; i-- > 0;)
        if (g_str_equal(g_array_index(mappings, struct mapping, i).name, "[stack]"))
            return &g_array_index(mappings, struct mapping, i);
    return NULL;
}

static bool was_never_used(int memory_fd, uint64_t start)
{
    g_autofree char *bytes = g_malloc(SPARE_STACK), *zeros = g_malloc0(SPARE_STACK);
    return pread(memory_fd, bytes, SPARE_STACK, (off_t)start) == SPARE_STACK &&
           memcmp(bytes, zeros, SPARE_STACK) == 0;
}

uint64_t spare_stack_find(int tid, int memory_fd, const struct user_regs_struct *registers)
{
    int process_fd = process_open(tid);
    g_autoptr(GArray) mappings = smaps_read(process_fd, false, NULL) ?: mappings_new();
    struct process_status status;
    bool is_first = process_read_status(process_fd, &status) && status.pid == tid;
    close(process_fd);
    const struct mapping *current = mappings_find(mappings, registers->rsp);
    const struct mapping *first = first_stack(mappings);
    const struct mapping *own = stack_of_thread(mappings, registers->fs_base);
    /* The first stack grows when it is written to, also by us. */
    if (current && current == first)
        return registers->rsp - RED_ZONE;
    if (own && current == own && registers->rsp < registers->fs_base)
        return registers->rsp - own->start > SPARE_STACK + RED_ZONE ? registers->rsp - RED_ZONE : 0;
    if (is_first && first)
        return first->start - RED_ZONE;
    return own && was_never_used(memory_fd, own->start) ? own->start + SPARE_STACK : 0;
}
