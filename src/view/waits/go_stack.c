#include <string.h>

#include "profile/roles.h"
#include "view/waits/stack.h"

/* By the start of a function's name. The outermost match among the primitives counts. */
static const struct primitive {
    const char *prefix, *cause;
    /* It awaits work if there are at most so many functions from the entry to it. */
    size_t idle_depth;
} primitives[] = {
    {"sync.(*Mutex).", "mutex", 0},
    {"sync.(*RWMutex).", "mutex", 0},
    {"sync.(*WaitGroup).Wait", "wait group", 0},
    {"sync.(*WaitGroup).Done", "wait group", 0},
    {"sync.(*Cond).", "condition", 2},
    {"runtime.chanrecv", "channel receive", 1},
    {"runtime.chansend", "channel send", 0},
    {"runtime.closechan", "channel close", 0},
    {"runtime.selectgo", "select", 1},
    {"runtime.block", "empty select", 0},
    {"runtime.gcAssist", "helping the collector", 0},
    {"runtime.asyncPreempt", "preempted", 0},
    {"time.Sleep", "sleep", 1},
    {"net.(*netFD).accept", "accept", SIZE_MAX},
};

static const char *const runtime_entries[] = {
    "runtime.", "runtime/trace.", "runtime/pprof.", "os/signal.", "unique.", NULL,
};

/* Where these read with none of the program's code on the stack, they await the next message. */
static const char *const connection_keepers[] = {
    "net/http.(*conn).serve",
    "net/http.(*connReader).backgroundRead",
    "net/http.(*persistConn).readLoop",
    "net/http.(*http2serverConn).readFrames",
    "net/http.(*http2ClientConn).readLoop",
    NULL,
};

/* In these, somebody is ready to run or running, whatever the stack looks like. */
static const char *const never_idle[] = {"sched", "start", "waker", "cpu", NULL};

bool go_entry_is_runtime(const char *name)
{
    return has_any_prefix(name, runtime_entries) && !g_str_equal(name, "runtime.main");
}

static enum go_layer layer_at(const struct wait_stack *stack, size_t index)
{
    const struct view_frame *frame = stack->frames[index];
    return frame->kind == FRAME_LABEL ? GO_PRIMITIVE : roles_go_layer(frame->name, frame->file);
}

/* The innermost frame of at least this layer; the stack's depth if there is none. */
static size_t find_layer(const struct wait_stack *stack, enum go_layer layer)
{
    size_t index = 0;
    while (index < stack->depth && layer_at(stack, index) < layer)
        index++;
    return index;
}

static const struct primitive *find_primitive(const struct wait_stack *stack, size_t waiter)
{
    while (waiter--)
        for (size_t i = 0; i < G_N_ELEMENTS(primitives); i++)
            if (g_str_has_prefix(stack->frames[waiter]->name, primitives[i].prefix))
                return &primitives[i];
    return NULL;
}

static bool is_closure(const char *name)
{
    const char *last = strrchr(name, '.') ?: "";
    return g_str_has_prefix(last, ".gowrap") ||
           (g_str_has_prefix(last, ".func") && g_ascii_isdigit(last[strlen(".func")]));
}

/* The functions from the entry to `waiter`, without the closures that only start it. */
static size_t count_functions(const struct wait_stack *stack, size_t waiter)
{
    size_t end = stack->depth;
    while (end > waiter + 1 &&
           (is_closure(stack->frames[end - 1]->name) || layer_at(stack, end - 1) == GO_PRIMITIVE))
        end--;
    return end - waiter;
}

static const struct view_frame *find_entry(const struct wait_stack *stack)
{
    size_t index = stack->depth - 1;
    while (index && (g_str_equal(stack->frames[index]->name, "runtime.goexit") ||
                     g_str_equal(stack->frames[index]->name, "runtime.main")))
        index--;
    return stack->frames[index];
}

static enum wait_purpose judge_purpose(const struct wait_stack *stack, size_t waiter, size_t own,
                                       const struct primitive *primitive)
{
    const char *entry = find_entry(stack)->name;
    bool has_own_code = own < stack->depth;
    if (g_strv_contains(never_idle, stack->profile))
        return WAIT_HELD_UP;
    if (!has_own_code && go_entry_is_runtime(entry))
        return WAIT_RUNTIME;
    /* The request for the trace waits for the trace's end. */
    if (!has_own_code && waiter < stack->depth &&
        g_str_has_prefix(stack->frames[waiter]->name, "net/http/pprof."))
        return WAIT_RUNTIME;
    /* The generated main function of a test binary only waits for the tests. */
    if (has_own_code && g_str_has_suffix(stack->frames[own]->file, "_testmain.go") &&
        g_str_has_prefix(stack->frames[waiter]->name, "testing."))
        return WAIT_IDLE;
    if (!has_own_code && !primitive && g_strv_contains(connection_keepers, entry))
        return g_str_equal(stack->profile, "syscall") ? WAIT_HELD_UP : WAIT_IDLE;
    if (!primitive || waiter == stack->depth)
        return WAIT_HELD_UP;
    if (primitive->idle_depth != SIZE_MAX && g_str_equal(entry, "main.main"))
        return WAIT_HELD_UP;
    return count_functions(stack, waiter) <= primitive->idle_depth ? WAIT_IDLE : WAIT_HELD_UP;
}

static const char *explain_no_stack(const char *profile)
{
    if (g_str_equal(profile, "sched"))
        return "the network poller, a timer or the runtime";
    return g_str_equal(profile, "partial") ? "began before the trace" : "";
}

struct wait_verdict go_stack_read(const struct wait_stack *stack)
{
    if (stack->depth == 1 && stack->frames[0]->kind == FRAME_LABEL)
        return (struct wait_verdict){.site = stack->frames[0],
                                     .cause = explain_no_stack(stack->profile)};
    size_t waiter = find_layer(stack, GO_LIBRARY), own = find_layer(stack, GO_OWN);
    size_t site = own < stack->depth ? own : waiter;
    const struct primitive *primitive = find_primitive(stack, waiter);
    struct wait_verdict verdict = {.site = find_entry(stack),
                                   .cause = "",
                                   .purpose = judge_purpose(stack, waiter, own, primitive)};
    if (site == stack->depth)
        return verdict;
    verdict.site = stack->frames[site];
    if (primitive && site == waiter)
        verdict.cause = primitive->cause;
    else if (site)
        verdict.cause = stack->frames[site - 1]->name;
    return verdict;
}
