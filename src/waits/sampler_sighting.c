#include "waits/sampler_sighting.h"

#include <sys/syscall.h>

#include "waits/calls.h"
#include "waits/memory.h"

#define MOST_MISSES 4

/* Returns whether the thread has had no turn since `sighting->counters`, and fills `after`. */
static bool walk_stack(struct sampled_thread *thread, struct sighting *sighting,
                       struct task_counters *after)
{
    const struct task_call *call = &sighting->call;
    struct live_memory memory = {.tid = thread->files.tid};
    struct code_walk walk = {.at = {.pc = call->pc + (call->number < 0), .sp = call->sp},
                             .lacks_frame_pointer = true,
                             .read = live_memory_read,
                             .context = &memory};
    /* The child will write over the stack, so glibc's vfork keeps its caller in a register. */
    bool is_vfork = call->number == SYS_vfork && !thread->image->code.is_32_bit;
    if (call->pc)
        image_code_walk(&thread->image->code, thread->files.tid, walk,
                        is_vfork ? call->arguments[0] : 0, &sighting->stack);
    return task_read_counters(&thread->files, after) && after->turns == sighting->counters.turns;
}

bool sighting_take(struct sampled_thread *thread, struct sighting *sighting)
{
    sighting->call = (struct task_call){0};
    enum task_answer answer = task_read_call(&thread->files, &sighting->call);
    if (answer == TASK_NOT_BLOCKED)
        return false;
    struct task_counters after = sighting->counters;
    sighting->is_refused = answer == TASK_REFUSED;
    sighting->is_sound = walk_stack(thread, sighting, &after);
    sighting->counters = after;
    return true;
}

static void *key_of(const struct task_call *call)
{
    return (void *)(call->sp ^ call->pc << 24);
}

bool sighting_is_usable(struct sampled_thread *thread, const struct sighting *sighting)
{
    if (sighting->is_sound)
        thread->misses = 0;
    return sighting->is_sound || g_hash_table_contains(thread->stacks, key_of(&sighting->call)) ||
           ++thread->misses > MOST_MISSES;
}

static uint32_t find_stack(struct sampled_thread *thread, struct sighting *sighting, int64_t vm)
{
    struct sampled_image *image = thread->image;
    const struct task_call *call = &sighting->call;
    if (!call->pc)
        return wait_ledger_label(image->ledger,
                                 sighting->is_refused ? "[not permitted]" : "[kernel worker]");
    bool has_doubt = (sighting->is_sound || !sighting->stack.depth) &&
                     image_code_doubts(&image->code, &sighting->stack);
    bool is_sound = sighting->is_sound;
    if (image_code_refresh(&image->code, thread->files.tid, vm, has_doubt) && is_sound)
        is_sound = walk_stack(thread, sighting, &(struct task_counters){0});
    image_code_name(&image->code, &sighting->stack);
    void *key = key_of(call);
    if (is_sound) {
        uint32_t stack = wait_ledger_stack(image->ledger, &sighting->stack);
        thread->is_doubtful = image_code_doubts(&image->code, &sighting->stack);
        g_hash_table_insert(thread->stacks, key, GUINT_TO_POINTER(stack));
        return stack;
    }
    /* The kernel gave SP and PC in one piece, but the stack may have changed under the walk. */
    sighting->stack.depth = MIN(sighting->stack.depth, 1);
    sighting->stack.is_whole = false;
    return GPOINTER_TO_UINT(g_hash_table_lookup(thread->stacks, key))
               ?: wait_ledger_stack(image->ledger, &sighting->stack);
}

static uint32_t find_descriptor(struct sampled_thread *thread, int fd)
{
    bool is_put_off = false;
    uint32_t object = fd_objects_find(thread->image->objects, thread->files.process_fd,
                                      thread->files.tid, fd, &is_put_off);
    thread->is_doubtful |= is_put_off;
    return object;
}

static uint32_t find_polled(struct sampled_thread *thread, uint64_t address)
{
    struct live_memory memory = {.tid = thread->files.tid};
    uint64_t word;
    return live_memory_read(&memory, address - address % 8, &word)
               ? find_descriptor(thread, (int)(word >> address % 8 * 8))
               : 0;
}

static uint32_t find_object(struct sampled_thread *thread, enum wait_subject subject)
{
    const struct sampled_image *image = thread->image;
    uint64_t argument = thread->call.arguments[0];
    switch (subject) {
    case SUBJECT_NONE:
        return 0;
    case SUBJECT_DESCRIPTOR:
        return find_descriptor(thread, (int)argument);
    case SUBJECT_POLLED:
        return find_polled(thread, argument);
    default:
        return wait_ledger_futex(
            image->ledger, subject,
            code_locate_variable(image->code.files->code, image->code.regions, argument));
    }
}

static unsigned number_call(const struct sampled_thread *thread, const struct process_stat *stat)
{
    const struct task_call *call = &thread->call;
    if (stat->state == 'T' || stat->state == 't')
        return CALL_STOPPED;
    if (!call->pc || call->number >= CALL_FIRST_32_BIT)
        return CALL_UNKNOWN;
    if (call->number < 0)
        return CALL_NONE;
    return call->number + (thread->image->code.is_32_bit ? CALL_FIRST_32_BIT : 0);
}

struct seen_wait sighting_name(struct sampled_thread *thread, struct sighting *sighting,
                               const struct process_stat *stat)
{
    thread->call = sighting->call;
    thread->is_doubtful = false;
    unsigned call = number_call(thread, stat);
    enum call_class class = call_class_of(call);
    struct wait_reading reading = wait_read(class, thread->call.arguments);
    uint32_t stack = find_stack(thread, sighting, stat->vm);
    struct seen_wait wait = {
        .state = call == CALL_UNKNOWN ? STATE_PARTIAL : reading.state,
        .site = {thread->image->index, stack, call, find_object(thread, reading.subject)}};
    if (class == CLASS_RESTART && thread->interrupted.site.stack == stack)
        wait = thread->interrupted;
    if (call != CALL_STOPPED)
        thread->interrupted = wait;
    thread->is_on_lock = reading.subject == SUBJECT_LOCK && !thread->image->code.is_32_bit;
    if (thread->files.tid == thread->image->pid)
        thread->image->main_joins = reading.subject == SUBJECT_THREAD;
    thread->account.life.owner = 0;
    sighting_read_owner(thread);
    wait.is_over = !sighting->is_sound;
    return wait;
}

void sighting_read_owner(struct sampled_thread *thread)
{
    if (thread->is_on_lock)
        thread->account.life.owner =
            live_memory_mutex_owner(thread->files.tid, thread->call.arguments[0])
                ?: thread->account.life.owner;
}
