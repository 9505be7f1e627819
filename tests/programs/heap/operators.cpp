// Every operator new and delete, and what they do when memory runs out.
#include <cstdint>
#include <initializer_list>
#include <new>

#include "case.h"

// Not every compiler declares these by default.
void operator delete(void *, size_t) noexcept;
void operator delete[](void *, size_t) noexcept;
void operator delete(void *, size_t, std::align_val_t) noexcept;
void operator delete[](void *, size_t, std::align_val_t) noexcept;

using std::nothrow;
constexpr std::align_val_t wide{256};
static volatile size_t too_much = SIZE_MAX / 4;

SITE(site_new, operator new(201))
SITE(site_new_array, operator new[](202))
SITE(site_new_nothrow, operator new(203, nothrow))
SITE(site_new_array_nothrow, operator new[](204, nothrow))
SITE(site_new_aligned, operator new(205, wide))
SITE(site_new_array_aligned, operator new[](206, wide))
SITE(site_new_aligned_nothrow, operator new(207, wide, nothrow))
SITE(site_new_array_aligned_nothrow, operator new[](208, wide, nothrow))
SITE(site_new_empty, operator new(0))

static void keep_each()
{
    for (auto site :
         {site_new, site_new_array, site_new_nothrow, site_new_array_nothrow, site_new_empty})
        CHECK(site());
    for (auto site : {site_new_aligned, site_new_array_aligned, site_new_aligned_nothrow,
                      site_new_array_aligned_nothrow})
        CHECK(uintptr_t(site()) % size_t(wide) == 0);
}

static void delete_each()
{
    operator delete(site_new());
    operator delete(site_new(), 201);
    operator delete(site_new_nothrow(), nothrow);
    operator delete[](site_new_array());
    operator delete[](site_new_array(), 202);
    operator delete[](site_new_array_nothrow(), nothrow);
    operator delete(site_new_aligned(), wide);
    operator delete(site_new_aligned(), 205, wide);
    operator delete(site_new_aligned_nothrow(), wide, nothrow);
    operator delete[](site_new_array_aligned(), wide);
    operator delete[](site_new_array_aligned(), 206, wide);
    operator delete[](site_new_array_aligned_nothrow(), wide, nothrow);
}

SITE(refused_new, operator new(too_much))
SITE(refused_new_array, operator new[](too_much))
SITE(refused_new_aligned, operator new(too_much, wide))
SITE(refused_new_nothrow, operator new(too_much, nothrow))
SITE(refused_new_aligned_nothrow, operator new[](too_much, wide, nothrow))
SITE(site_in_handler, malloc(31))
SITE(site_afterwards, operator new(32))

static bool throws_bad_alloc(void *(*site)())
{
    try {
        site();
    } catch (const std::bad_alloc &) {
        return true;
    }
    return false;
}

static void bad_alloc()
{
    for (auto site : {refused_new, refused_new_array, refused_new_aligned})
        CHECK(throws_bad_alloc(site));
    CHECK(!refused_new_nothrow() && !refused_new_aligned_nothrow());
    site_afterwards();
}

static void new_handler()
{
    static int calls;
    static void *reserve = site_new();
    std::set_new_handler([] {
        operator delete(reserve);
        reserve = nullptr;
        site_in_handler();
        if (++calls == 3)
            std::set_new_handler(nullptr);
    });
    CHECK(throws_bad_alloc(refused_new) && calls == 3);
    site_afterwards();
}

SCENARIOS(keep_each, delete_each, bad_alloc, new_handler)
