#include <string.h>

#include "profile/roles.h"
#include "view/waits/stack.h"
#include "view/waits/wording.h"

enum {
    /* So many of the program's innermost frames can say what a wait is for. */
    TELLING_FRAMES = 8,
    /* A name is worth so many steps outwards from a site that has none. */
    STEPS_TO_A_NAME = 3,
    /* A periodic sleep is at most so many of the program's frames from the start of its thread. */
    PERIODIC_DEPTH = 3,
};

/* Each list has the starts of labels, and ends with NULL. */
static const char *const locks[] = {"[mutex", "[rwlock", "[once", "[flock]", "[fcntl", NULL};
static const char *const signalled[] = {"[futex", "[semop]", "[semtimedop", NULL};
static const char *const polls[] = {"[epoll_", "[poll]", "[ppoll", "[select]", "[pselect", NULL};
static const char *const reads[] = {"[read", "[recv", NULL};
static const char *const child_waits[] = {"[wait4]", "[waitid]", "[waitpid]",
                                          "[vfork]", "[clone",   NULL};
static const char *const sleeps[] = {"[nanosleep]", "[clock_nanosleep", "[restart_syscall]", NULL};
static const char *const work_waits[] = {
    "[accept", "[rt_sigtimedwait", "[rt_sigsuspend]",  "[sigsuspend]",
    "[pause]", "[msgrcv]",         "[mq_timedreceive", NULL,
};
/* What a server reads its next request or event from. A connection that it accepted has a port. */
static const char *const work_sources[] = {
    "[tcp :", "[udp :", "[eventfd", "[timerfd", "[signalfd", "[inotify", "[terminal", NULL,
};
static const char *const outgoing[] = {"[tcp to ", "[udp to ", NULL};

/* The methods of threading.Lock and RLock, as CPython's versions name them. */
static const char *const python_locks[] = {"lock_PyThread_acquire_lock", "rlock_acquire",
                                           "_thread_lock_", "_thread_RLock_", NULL};

static const char *const main_thread_roots[] = {"_start", "__libc_start_", "_dl_start", NULL};

struct reading {
    const struct wait_stack *stack;
    const char *call, *object; /* labels, or "" */
    size_t code;               /* the index of the innermost frame that is no such label */
    /* The innermost of the program's own frames, and the wording of each. */
    const struct view_frame *own[TELLING_FRAMES];
    unsigned wordings[TELLING_FRAMES];
    size_t own_count;
    /* The innermost function of a script, and the one that is the site; or NULL. */
    const struct view_frame *inner_script, *script;
    bool is_in_python_lock;
};

bool wait_call_reads(const char *call)
{
    return has_any_prefix(call, reads);
}

static bool is_own(const struct view_frame *frame)
{
    /* Names with two underscores are the implementation's, also where libc is linked statically. */
    return frame->kind != FRAME_LABEL && !g_str_has_prefix(frame->name, "__") &&
           !g_str_has_prefix(frame->name, "pthread_") &&
           !g_str_has_prefix(frame->file, "/usr/include/") &&
           !is_system_code(frame->name, frame->module, frame->file);
}

static void read_frames(struct reading *reading)
{
    const struct wait_stack *stack = reading->stack;
    for (; reading->code < stack->depth; reading->code++) {
        const struct view_frame *frame = stack->frames[reading->code];
        if (frame->kind != FRAME_LABEL || !*frame->attributes)
            break;
        *(g_str_equal(frame->attributes, LABEL_CALL) ? &reading->call : &reading->object) =
            frame->name;
    }
    for (size_t i = reading->code; i < stack->depth && reading->own_count < TELLING_FRAMES; i++) {
        const struct view_frame *frame = stack->frames[i];
        if (!is_own(frame))
            continue;
        reading->wordings[reading->own_count] =
            frame->kind == FRAME_FUNCTION ? wording_of(frame->name) : 0;
        reading->own[reading->own_count++] = frame;
    }
}

static enum script_layer layer_of(const struct view_frame *frame)
{
    return frame ? roles_script_layer(frame->attributes, frame->file) : SCRIPT_NONE;
}

static void read_script(struct reading *reading)
{
    const struct wait_stack *stack = reading->stack;
    enum script_layer best = SCRIPT_NONE;
    for (size_t i = reading->code; i < stack->depth && best != SCRIPT_OWN; i++) {
        const struct view_frame *frame = stack->frames[i];
        if (layer_of(frame) > best) {
            best = layer_of(frame);
            reading->script = frame;
            reading->inner_script = reading->inner_script ?: frame;
        }
        reading->is_in_python_lock |= !best && has_any_prefix(frame->name, python_locks);
    }
}

static bool is_in_main_thread(const struct wait_stack *stack)
{
    return has_any_prefix(stack->frames[stack->depth - 1]->name, main_thread_roots) ||
           (stack->depth > 1 &&
            has_any_prefix(stack->frames[stack->depth - 2]->name, main_thread_roots));
}

/* One more than the index of the outermost own frame with this wording; 0 if there is none. */
static size_t find_wording(const struct reading *reading, enum wording wording)
{
    size_t end = reading->own_count;
    while (end && !(reading->wordings[end - 1] & wording))
        end--;
    return end;
}

/* In a thread of an allocator, say, the first frame outside the C library says most. */
static const struct view_frame *find_library_site(const struct reading *reading)
{
    const struct wait_stack *stack = reading->stack;
    const struct view_frame *leaf = stack->frames[MIN(reading->code, stack->depth - 1)];
    for (size_t i = reading->code; i < stack->depth; i++)
        if (stack->frames[i]->kind != FRAME_LABEL &&
            !g_str_equal(stack->frames[i]->module, leaf->module))
            return stack->frames[i];
    return leaf;
}

/* It looks at the own frames from `first` on. */
static const struct view_frame *find_site(const struct reading *reading, size_t first)
{
    if (!reading->own_count)
        return find_library_site(reading);
    size_t site = MIN(first, reading->own_count - 1);
    for (size_t i = site, steps = 0; i < reading->own_count && steps <= STEPS_TO_A_NAME; i++) {
        if (reading->own[i]->kind == FRAME_ADDRESS) {
            steps++;
            continue;
        }
        site = i;
        steps = 0;
        if (!(reading->wordings[i] & WORDING_WRAPPER))
            break;
    }
    return reading->own[site];
}

/* Whether this is how programs await work. Their locks and I/O can be built on the same. */
static bool could_await_work(const struct reading *reading)
{
    return has_any_prefix(reading->call, signalled) ||
           (has_any_prefix(reading->call, polls) && !has_any_prefix(reading->object, outgoing));
}

static enum wait_topic judge_by_names(const struct reading *reading)
{
    bool is_signalled = has_any_prefix(reading->call, signalled);
    /* Python's queues, events and joins wait on a Lock too, but from inside `threading`. */
    bool is_python = reading->inner_script && reading->is_in_python_lock;
    if (is_python ? !g_str_has_suffix(reading->inner_script->file, "/threading.py")
                  : find_wording(reading, WORDING_LOCK))
        return TOPIC_LOCK;
    if (find_wording(reading, WORDING_IO))
        return is_signalled ? TOPIC_OTHER : TOPIC_IO;
    /* Only the program's other threads can end this, so they are what the main thread awaits. */
    return is_signalled && is_in_main_thread(reading->stack) ? TOPIC_PARENT : TOPIC_IDLE;
}

static enum wait_topic judge_sleep(const struct reading *reading)
{
    bool is_periodic = !is_in_main_thread(reading->stack) && reading->own_count &&
                       reading->own_count <= PERIODIC_DEPTH &&
                       !find_wording(reading, WORDING_LOCK | WORDING_IO);
    return is_periodic ? TOPIC_IDLE : TOPIC_SLEEP;
}

static bool is_primitive_lock(const struct reading *reading)
{
    return has_any_prefix(reading->object, locks) || has_any_prefix(reading->call, locks);
}

static enum wait_topic judge_topic(const struct reading *reading)
{
    const char *profile = reading->stack->profile, *call = reading->call;
    if (g_str_equal(profile, "sched"))
        return TOPIC_NO_CPU;
    if (g_str_equal(profile, "cpu"))
        return TOPIC_RUNNING;
    if (is_primitive_lock(reading))
        return TOPIC_LOCK;
    if (g_str_has_prefix(reading->object, "[join"))
        return TOPIC_PARENT;
    if (g_str_has_prefix(reading->object, "[barrier"))
        return TOPIC_OTHER;
    if (has_any_prefix(call, child_waits))
        return reading->stack->children_are_recorded ? TOPIC_PARENT : TOPIC_OTHER;
    if (has_any_prefix(call, work_waits) ||
        (wait_call_reads(call) && has_any_prefix(reading->object, work_sources)))
        return TOPIC_IDLE;
    if (g_str_equal(profile, "sleep") || has_any_prefix(call, sleeps))
        return judge_sleep(reading);
    if (could_await_work(reading))
        return judge_by_names(reading);
    bool is_other = g_str_equal(profile, "block") || g_str_equal(call, "[stopped]") || !*call;
    return is_other && !g_str_equal(profile, "io") ? TOPIC_OTHER : TOPIC_IO;
}

struct wait_verdict native_stack_read(const struct wait_stack *stack)
{
    struct reading reading = {.stack = stack, .call = "", .object = ""};
    read_frames(&reading);
    read_script(&reading);
    enum wait_topic topic = judge_topic(&reading);
    size_t locker = topic == TOPIC_LOCK && !is_primitive_lock(&reading) && !reading.script
                        ? find_wording(&reading, WORDING_LOCK)
                        : 0;
    const char *label = *reading.object ? reading.object : reading.call;
    return (struct wait_verdict){
        .site = reading.script ?: find_site(&reading, locker),
        .cause = locker ? reading.own[locker - 1]->name : label,
        .purpose = topic == TOPIC_IDLE     ? WAIT_IDLE
                   : topic == TOPIC_PARENT ? WAIT_PARENT
                                           : WAIT_HELD_UP,
        .topic = topic,
        .call = reading.call,
    };
}
