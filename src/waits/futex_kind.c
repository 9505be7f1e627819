#include "waits/futex_kind.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdbool.h>

#define PATTERNS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The first row that matches counts. Names are matched without glibc's "__" and "__GI_". */
static const struct clue {
    enum futex_kind kind;
    bool is_wrapper; /* it is built on a condition or a semaphore, which it overrules */
    const char *const *patterns;
} clues[] = {
    /* glibc and musl */
    {KIND_MUTEX, false,
     PATTERNS("lll_lock_wait*", "lll_clocklock*", "lll_timedlock*", "pthread_mutex_*lock*",
              "mtx_*lock", "condvar_acquire_lock", "condvar_quiesce_and_switch_g1",
              "pthread_cond_signal", "pthread_cond_broadcast", "lockfile")},
    {KIND_CONDITION, false, PATTERNS("pthread_cond_*wait*", "cnd_*wait")},
    {KIND_RWLOCK, false, PATTERNS("pthread_rwlock_*lock*")},
    {KIND_SEMAPHORE, false, PATTERNS("sem_*wait*", "new_sem_wait*")},
    {KIND_JOIN, false, PATTERNS("pthread_*join*", "thrd_join")},
    {KIND_BARRIER, false, PATTERNS("pthread_barrier_wait", "gomp_*barrier_wait*")},
    {KIND_ONCE, false, PATTERNS("pthread_once*")},
    /* libstdc++ and libc++ */
    {KIND_JOIN, true, PATTERNS("std::*thread::join")},
    {KIND_RWLOCK, true, PATTERNS("std::*shared_*mutex*::*lock*")},
    {KIND_MUTEX, true, PATTERNS("std::*timed_mutex::*lock*")},
    {KIND_ONCE, true, PATTERNS("cxa_guard_acquire")},
    {KIND_SEMAPHORE, false, PATTERNS("std::*semaphore*::*acquire*")},
    {KIND_BARRIER, true, PATTERNS("std::*barrier*::*wait", "std::*latch::*wait")},
    {KIND_CONDITION, false,
     PATTERNS("std::*condition_variable*::*wait*", "std::__atomic_futex_unsigned*")},
    /* Rust's std and parking_lot */
    {KIND_MUTEX, false, PATTERNS("*std::*Mutex*::lock*", "*parking_lot::*RawMutex*::lock*")},
    {KIND_RWLOCK, false,
     PATTERNS("*std::*RwLock*::read*", "*std::*RwLock*::write*", "*parking_lot::*RawRwLock*")},
    {KIND_CONDITION, false,
     PATTERNS("*std::*Condvar*::wait*", "*parking_lot::*Condvar*::wait*", "*std::*Parker*::park*",
              "std::thread::park*")},
    {KIND_BARRIER, true, PATTERNS("*std::*Barrier*::wait")},
    {KIND_JOIN, true, PATTERNS("*std::*Thread*::join", "std::thread::scoped::scope*")},
    {KIND_ONCE, false, PATTERNS("*std::*Once*::call*", "*parking_lot::*Once*::call_once*")},
    /* GLib */
    {KIND_MUTEX, false, PATTERNS("g_mutex_lock*", "g_rec_mutex_lock", "g_*bit_lock*")},
    {KIND_CONDITION, false, PATTERNS("g_cond_wait*")},
    {KIND_ONCE, true, PATTERNS("g_once_init_enter*")},
    /* Abseil */
    {KIND_CONDITION, false, PATTERNS("absl::*CondVar::Wait*", "absl::*Mutex::Await*")},
    {KIND_MUTEX, false, PATTERNS("absl::*Mutex::Lock", "absl::*Mutex::lock", "absl::*SpinLock::*")},
    {KIND_RWLOCK, false, PATTERNS("absl::*Mutex::ReaderLock", "absl::*Mutex::lock_shared")},
    /* Python joins threads and waits for queues with its lock too, which is a semaphore. */
    {KIND_MUTEX, true, PATTERNS("take_gil", "PyEval_RestoreThread", "PyEval_AcquireThread")},
    {KIND_SEMAPHORE, false, PATTERNS("PyThread_acquire_lock*")},
    /* Java's `synchronized` in HotSpot */
    {KIND_MUTEX, true, PATTERNS("ObjectMonitor::*[Ee]nter*")},
    /* Go's runtime */
    {KIND_MUTEX, false, PATTERNS("runtime.lock2")},
    {KIND_CONDITION, false, PATTERNS("runtime.notesleep", "runtime.notetsleep*")},
};

static const struct {
    const char *name;
    uint64_t size; /* in glibc, if its futex is not its first word; else 0 */
} kinds[] = {
    [KIND_FUTEX] = {"futex", 0},          [KIND_MUTEX] = {"mutex", 0},
    [KIND_CONDITION] = {"condition", 48}, [KIND_RWLOCK] = {"rwlock", 56},
    [KIND_SEMAPHORE] = {"semaphore", 32}, [KIND_JOIN] = {"join", 0},
    [KIND_BARRIER] = {"barrier", 32},     [KIND_ONCE] = {"once", 0},
};

static const char *without_prefix(const char *name)
{
    name += strspn(name, "_");
    return g_str_has_prefix(name, "GI_") ? without_prefix(name + strlen("GI_")) : name;
}

static const struct clue *match(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(clues); i++)
        for (const char *const *pattern = clues[i].patterns; *pattern; pattern++)
            if (fnmatch(*pattern, name, 0) == 0)
                return &clues[i];
    return NULL;
}

static const struct clue *clue_of(const struct frames *frames, uint32_t name, GHashTable *memo)
{
    void *clue;
    if (!g_hash_table_lookup_extended(memo, GUINT_TO_POINTER(name), NULL, &clue)) {
        clue = (void *)match(without_prefix(frames_string(frames, name)));
        g_hash_table_insert(memo, GUINT_TO_POINTER(name), clue);
    }
    return clue;
}

enum futex_kind futex_kind_of(const struct frames *frames, const uint32_t *stack, size_t depth,
                              enum wait_subject subject, GHashTable *memo)
{
    enum futex_kind kind = KIND_FUTEX;
    for (size_t i = 0; i < depth; i++) {
        for (uint32_t frame = stack[i]; frame; frame = frames_get(frames, frame)->inlined_into) {
            const struct clue *clue = clue_of(frames, frames_get(frames, frame)->name, memo);
            bool can_be_wrapped = kind == KIND_CONDITION || kind == KIND_SEMAPHORE;
            if (clue && (kind == KIND_FUTEX || (can_be_wrapped && clue->is_wrapper)))
                kind = clue->kind;
        }
    }
    if (kind == KIND_FUTEX && subject == SUBJECT_THREAD)
        return KIND_JOIN;
    /* In a stripped glibc, only the arguments show that a condition is taking its mutex again. */
    bool hides_mutex =
        kind == KIND_CONDITION && frames_get(frames, stack[0])->kind == FRAME_ADDRESS;
    return subject == SUBJECT_LOCK && (kind == KIND_FUTEX || hides_mutex) ? KIND_MUTEX : kind;
}

char *futex_label(enum futex_kind kind, const char *variable, uint64_t offset)
{
    if (!variable || kind == KIND_JOIN)
        return g_strdup_printf("[%s]", kinds[kind].name);
    /* Such an object has a pair of futexes, side by side. */
    if (kinds[kind].size)
        offset = offset < kinds[kind].size ? 0 : offset - offset % sizeof(uint64_t);
    return offset ? g_strdup_printf("[%s %s+0x%" PRIx64 "]", kinds[kind].name, variable, offset)
                  : g_strdup_printf("[%s %s]", kinds[kind].name, variable);
}
