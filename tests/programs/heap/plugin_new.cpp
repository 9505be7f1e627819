// A C++ plugin for a host that has no C++ library. With OWN_NEW it brings its own operators, whose
// blocks have a header, so pairing one of them with anyone else's would crash.
#include <cstdint>
#include <new>

#include "case.h"

#ifdef OWN_NEW
constexpr size_t header = 16;

[[gnu::noipa]] void *operator new(size_t size)
{
    void *block = malloc(header + size);
    if (!block)
        throw std::bad_alloc();
    puts("own new");
    return static_cast<char *>(block) + header;
}

[[gnu::noipa]] void operator delete(void *block) noexcept
{
    puts("own delete");
    free(static_cast<char *>(block) - header);
}
#endif

SITE(site_kept, operator new(600))
SITE(site_deleted, operator new(700))

extern "C" void enter()
{
    site_kept();
    operator delete(site_deleted());
    try {
        KEEP(operator new(SIZE_MAX / 4));
    } catch (const std::bad_alloc &) {
        puts("bad_alloc");
    }
}
