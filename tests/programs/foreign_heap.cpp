// Known allocations, for other tools to profile. Those that dump on request are asked twice.
#include <cstdlib>
#include <cstring>

extern "C" {
__attribute__((weak)) void HeapProfilerDump(const char *reason);
__attribute__((weak)) int mallctl(const char *, void *, size_t *, void *, size_t);
}

#define SITE extern "C" __attribute__((noipa))

static void *volatile kept;

SITE void site_malloc()
{
    for (int i = 0; i < 100; i++)
        kept = malloc(4096);
}

SITE void site_new()
{
    kept = new char[65536];
}

SITE void site_calloc()
{
    kept = calloc(8, 4096);
}

SITE void site_freed()
{
    kept = malloc(1 << 20);
    free(kept);
}

static void dump()
{
    if (HeapProfilerDump)
        HeapProfilerDump("asked");
    if (mallctl)
        mallctl("prof.dump", nullptr, nullptr, nullptr, 0);
}

int main(int count, char **arguments)
{
    site_malloc();
    site_new();
    site_calloc();
    site_freed();
    dump();
    for (int i = count > 1 ? atoi(arguments[1]) : 1; i > 0; i--)
        site_malloc();
    dump();
}
