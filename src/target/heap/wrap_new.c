/*
 * The C++ runtime's operators call malloc, and are counted there. These wrappers exist for the
 * operators of jemalloc and tcmalloc, which do not, and for sizes that the runtime rounds up. Each
 * call goes on to the next operator, which may be a user's, and may throw: so no wrapper is busy
 * during that call, or has anything to undo after it.
 */
#include "target/heap/wrap_new.h"

#include "target/common/exports.h"
#include "target/heap/account.h"

/*
 * Each with its mangled name. A new also says whether its second argument is an alignment, and
 * which operator does the same and does not throw.
 */
#define NEW_OPERATORS(X)                                                                           \
    X(_Znwm, false, _ZnwmRKSt9nothrow_t)                                                           \
    X(_Znam, false, _ZnamRKSt9nothrow_t)                                                           \
    X(_ZnwmRKSt9nothrow_t, false, _ZnwmRKSt9nothrow_t)                                             \
    X(_ZnamRKSt9nothrow_t, false, _ZnamRKSt9nothrow_t)                                             \
    X(_ZnwmSt11align_val_t, true, _ZnwmSt11align_val_tRKSt9nothrow_t)                              \
    X(_ZnamSt11align_val_t, true, _ZnamSt11align_val_tRKSt9nothrow_t)                              \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t, true, _ZnwmSt11align_val_tRKSt9nothrow_t)                \
    X(_ZnamSt11align_val_tRKSt9nothrow_t, true, _ZnamSt11align_val_tRKSt9nothrow_t)

#define DELETE_OPERATORS(X)                                                                        \
    X(_ZdlPv)                                                                                      \
    X(_ZdaPv)                                                                                      \
    X(_ZdlPvm)                                                                                     \
    X(_ZdaPvm)                                                                                     \
    X(_ZdlPvRKSt9nothrow_t)                                                                        \
    X(_ZdaPvRKSt9nothrow_t)                                                                        \
    X(_ZdlPvSt11align_val_t)                                                                       \
    X(_ZdaPvSt11align_val_t)                                                                       \
    X(_ZdlPvmSt11align_val_t)                                                                      \
    X(_ZdaPvmSt11align_val_t)                                                                      \
    X(_ZdlPvSt11align_val_tRKSt9nothrow_t)                                                         \
    X(_ZdaPvSt11align_val_tRKSt9nothrow_t)

/* No operator has more than three arguments, and each is passed in a register. */
typedef void *new_operator(size_t size, size_t second, size_t third);
typedef void delete_operator(void *pointer, size_t second, size_t third);

struct next_operator {
    void *function;
    bool is_allocators;
};

#define NUMBER(name, ...) OPERATOR##name,
enum {
    NEW_OPERATORS(NUMBER) DELETE_OPERATORS(NUMBER) OPERATOR_COUNT
};

#define NAME(mangled, ...) #mangled,
INHERITED static struct next_operator operators[OPERATOR_COUNT];

static const char *const names[] = {NEW_OPERATORS(NAME) DELETE_OPERATORS(NAME)};

const char *wrap_new_needed(size_t *index)
{
    while (*index < OPERATOR_COUNT)
        if (operators[(*index)++].is_allocators)
            return names[*index - 1];
    return NULL;
}

void wrap_new_start(void)
{
    void *functions[OPERATOR_COUNT] = {0};
    exports_find_next(&next.ours, names, functions, OPERATOR_COUNT);
    for (size_t i = 0; i < OPERATOR_COUNT; i++)
        operators[i] = (struct next_operator){functions[i],
                                              span_holds(next.allocator, (uintptr_t)functions[i])};
    /* A plugin that a C program loads would bind to our operators before its own or its runtime's,
       and we could not tell which it meant. */
    if (!attached_recorder)
        exports_withdraw_missing(&next.ours, names, functions, OPERATOR_COUNT);
}

static __attribute__((noinline)) void *new_slowly(const struct next_operator *next_new,
                                                  size_t alignment, const uintptr_t *caller,
                                                  size_t size, size_t second, size_t third)
{
    struct thread *thread = thread_enter(caller_address(caller), true);
    if (thread) {
        thread->new_size = size;
        thread->new_rounding = alignment;
        thread_leave(thread);
    }
    void *pointer = ((new_operator *)next_new->function)(size, second, third);
    if (!thread || !(thread = thread_enter(caller_address(caller), true)))
        return pointer;
    thread->new_rounding = 0;
    /* Where the operator did call malloc, the block is there already. */
    struct block block;
    if (next_new->is_allocators && !(pointer == (void *)thread->last_block &&
                                     blocks_look_up((uintptr_t)pointer, &block, false)))
        account_allocation(thread, pointer, size, caller);
    thread_leave(thread);
    return pointer;
}

static __attribute__((noinline)) void delete_slowly(const struct next_operator *next_delete,
                                                    void *pointer, uintptr_t caller)
{
    struct thread *thread = pointer && !filter_passes(pointer) ? thread_enter(caller, false) : NULL;
    if (!thread)
        return;
    if (next_delete->is_allocators)
        account_free(thread, pointer);
    thread_leave(thread);
}

/*
 * No exception can pass through an attached library, whose unwind data nobody knows. So there an
 * operator that throws is called only after its quiet twin has failed, and as a jump.
 */
#define WRAP_NEW(name, aligned, quiet)                                                             \
    EXPORT new_operator wrap##name __asm__(#name);                                                 \
    void *wrap##name(size_t size, size_t second, size_t third)                                     \
    {                                                                                              \
        const struct next_operator *next_new = &operators[OPERATOR##name];                         \
        if (unlikely((aligned) || !size || !next_new->function || next_new->is_allocators)) {      \
            const struct next_operator *first =                                                    \
                attached_recorder ? &operators[OPERATOR##quiet] : next_new;                        \
            void *pointer =                                                                        \
                new_slowly(first, (aligned) ? second : 1, CALLER_FRAME, size, second, third);      \
            if (pointer || first == next_new)                                                      \
                return pointer;                                                                    \
        }                                                                                          \
        return ((new_operator *)next_new->function)(size, second, third);                          \
    }

#define WRAP_DELETE(name)                                                                          \
    EXPORT delete_operator wrap##name __asm__(#name);                                              \
    void wrap##name(void *pointer, size_t second, size_t third)                                    \
    {                                                                                              \
        const struct next_operator *next_delete = &operators[OPERATOR##name];                      \
        if (unlikely(!next_delete->function || next_delete->is_allocators))                        \
            delete_slowly(next_delete, pointer, (uintptr_t)__builtin_return_address(0));           \
        if (likely(next_delete->function))                                                         \
            ((delete_operator *)next_delete->function)(pointer, second, third);                    \
    }

NEW_OPERATORS(WRAP_NEW)
DELETE_OPERATORS(WRAP_DELETE)
