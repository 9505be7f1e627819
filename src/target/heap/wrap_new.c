/*
 * The C++ runtime's operators call malloc, and are counted there. These wrappers exist for the
 * operators of jemalloc and tcmalloc, which do not, and for sizes that the runtime rounds up. Each
 * call goes on to the next operator, which may be a user's, and may throw: so no wrapper is busy
 * during that call, or has anything to undo after it.
 */
#include "target/heap/wrap_new.h"

#include "target/common/exports.h"
#include "target/heap/account.h"

/* Each with its mangled name. A new also says whether its second argument is an alignment. */
#define NEW_OPERATORS(X)                                                                           \
    X(_Znwm, false)                                                                                \
    X(_Znam, false)                                                                                \
    X(_ZnwmRKSt9nothrow_t, false)                                                                  \
    X(_ZnamRKSt9nothrow_t, false)                                                                  \
    X(_ZnwmSt11align_val_t, true)                                                                  \
    X(_ZnamSt11align_val_t, true)                                                                  \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t, true)                                                    \
    X(_ZnamSt11align_val_tRKSt9nothrow_t, true)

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

void wrap_new_start(void)
{
    static const char *const names[] = {NEW_OPERATORS(NAME) DELETE_OPERATORS(NAME)};
    void *functions[OPERATOR_COUNT] = {0};
    exports_find_next(&next.ours, names, functions, OPERATOR_COUNT);
    for (size_t i = 0; i < OPERATOR_COUNT; i++)
        operators[i] = (struct next_operator){functions[i],
                                              span_holds(next.allocator, (uintptr_t)functions[i])};
    /* A plugin that a C program loads would bind to our operators before its own or its runtime's,
       and we could not tell which it meant. */
    exports_withdraw_missing(&next.ours, names, functions, OPERATOR_COUNT);
}

static __attribute__((noinline)) void *new_slowly(const struct next_operator *next_new,
                                                  size_t alignment, const uintptr_t *caller,
                                                  const size_t arguments[3])
{
    struct thread *thread = thread_enter(caller_address(caller), true);
    if (thread) {
        thread->new_size = arguments[0];
        thread->new_rounding = alignment;
        thread_leave(thread);
    }
    void *pointer = ((new_operator *)next_new->function)(arguments[0], arguments[1], arguments[2]);
    if (!thread || !(thread = thread_enter(caller_address(caller), true)))
        return pointer;
    thread->new_rounding = 0;
    /* Where the operator did call malloc, the block is there already. */
    struct block block;
    if (next_new->is_allocators && !(pointer == (void *)thread->last_block &&
                                     blocks_look_up((uintptr_t)pointer, &block, false)))
        account_allocation(thread, pointer, arguments[0], caller);
    thread_leave(thread);
    return pointer;
}

static __attribute__((noinline)) void delete_slowly(const struct next_operator *next_delete,
                                                    void *pointer, uintptr_t caller)
{
    struct thread *thread = pointer ? thread_enter(caller, false) : NULL;
    if (!thread)
        return;
    if (next_delete->is_allocators)
        account_free(thread, pointer);
    thread_leave(thread);
}

#define WRAP_NEW(name, aligned)                                                                    \
    EXPORT new_operator wrap##name __asm__(#name);                                                 \
    void *wrap##name(size_t size, size_t second, size_t third)                                     \
    {                                                                                              \
        const struct next_operator *next_new = &operators[OPERATOR##name];                         \
        if (likely(!(aligned) && size && next_new->function && !next_new->is_allocators))          \
            return ((new_operator *)next_new->function)(size, second, third);                      \
        return new_slowly(next_new, (aligned) ? second : 1, CALLER_FRAME,                          \
                          (const size_t[]){size, second, third});                                  \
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
