/* Each function of the malloc family, and their corner cases. */
#include <malloc.h>
#include <stdint.h>

#include "case.h"

/* Hidden from the compiler, which would otherwise rewrite or reject the calls. */
static void *volatile no_block;
static volatile size_t too_much = SIZE_MAX / 2, nothing = 0;
static const char *volatile text = "twelve bytes";
static void *held;

SITE(site_malloc, malloc(101))
SITE(site_calloc, calloc(3, 34))
SITE(site_realloc, realloc(no_block, 103))
SITE(site_reallocarray, reallocarray(no_block, 8, 13))
SITE(site_memalign, memalign(64, 105))
SITE(site_posix_memalign, posix_memalign(&held, 128, 106) ? NULL : held)
SITE(site_aligned_alloc, aligned_alloc(256, 512))
SITE(site_valloc, valloc(108))
SITE(site_pvalloc, pvalloc(109))
SITE(site_strdup, strdup(text))

static void allocate_with_each(void (*dispose)(void *))
{
    static const struct {
        void *(*site)(void);
        size_t alignment;
    } calls[] = {
        {site_malloc, 16},         {site_calloc, 16},   {site_realloc, 16},
        {site_reallocarray, 16},   {site_memalign, 64}, {site_posix_memalign, 128},
        {site_aligned_alloc, 256}, {site_valloc, 4096}, {site_pvalloc, 4096},
        {site_strdup, 16},
    };
    for (size_t i = 0; i < COUNT(calls); i++) {
        errno = EDOM;
        KEEP(NULL);
        void *block = calls[i].site();
        CHECK(block && (uintptr_t)block % calls[i].alignment == 0);
        printf("call %zu: usable %zu, errno %d\n", i, malloc_usable_size(block) / 64, errno);
        if (dispose)
            dispose(block);
        KEEP(NULL);
        printf("then errno %d\n", errno);
    }
}

static void keep_each(void)
{
    allocate_with_each(NULL);
}

static void free_each(void)
{
    allocate_with_each(free);
}

#define SHOW(call)                                                                                 \
    do {                                                                                           \
        errno = 0;                                                                                 \
        long result = (long)KEEP((void *)(long)(call));                                            \
        int error = errno;                                                                         \
        dprintf(STDOUT_FILENO, "%s: %ld, errno %d\n", #call, result, error);                       \
    } while (0)

FRAME void site_failures(void)
{
    SHOW(malloc(too_much));
    SHOW(calloc(too_much, 4));
    SHOW(realloc(no_block, too_much));
    SHOW(reallocarray(no_block, too_much + 2, 2));
    SHOW(memalign(64, too_much));
    SHOW(posix_memalign(&held, 64, too_much));
    SHOW(posix_memalign(&held, 3, 8));
    SHOW(aligned_alloc(64, too_much));
    SHOW(valloc(too_much));
    SHOW(pvalloc(too_much));
    free(no_block);
}

SIZED_SITE(site_first)
SITE(site_resize_to_zero, realloc(held, nothing))
SITE(site_resize_too_much, realloc(held, too_much))
SITE(site_resize_overflow, reallocarray(held, too_much + 2, 2))
SITE(site_grow, realloc(held, 500000))
SITE(site_shrink, reallocarray(held, 5, 8))

static void realloc_to_zero(void)
{
    held = site_first(300);
    CHECK(!site_resize_to_zero());
}

static void realloc_fails(void)
{
    held = strcpy(site_first(300), text);
    CHECK(!site_resize_too_much() && errno == ENOMEM);
    CHECK(!site_resize_overflow() && errno == ENOMEM);
    CHECK(strcmp(held, text) == 0);
}

static void realloc_fails_then_free(void)
{
    realloc_fails();
    free(held);
}

static void realloc_moves(void)
{
    held = strcpy(site_first(300), text);
    CHECK(strcmp(site_grow(), text) == 0);
}

static void realloc_stays(void)
{
    held = site_first(300);
    CHECK(site_shrink() == held);
}

static void malloc_zero(void)
{
    site_first(0);
    site_first(0);
    free(site_first(0));
}

static void over_4_gib(void)
{
    void *freed = site_first((4ul << 30) + 1);
    CHECK(freed);
    free(freed);
    CHECK(site_first((4ul << 30) + 12345));
}

SCENARIOS(keep_each, free_each, site_failures, realloc_to_zero, realloc_fails,
          realloc_fails_then_free, realloc_moves, realloc_stays, malloc_zero, over_4_gib)
