#include "base/carried.h"

#include "base/asset.h"

ASSET(agent_x86_64, "agent-x86_64");
ASSET(agent_aarch64, "agent-aarch64");
ASSET(heap_x86_64, "heap-x86_64.so");
ASSET(heap_aarch64, "heap-aarch64.so");

static GBytes *unless_empty(const char *bytes, size_t size)
{
    return size ? g_bytes_new_static(bytes, size) : NULL;
}

#define CARRIED(name, architecture)                                                                \
    (g_str_equal(architecture, "x86_64") ? unless_empty(name##_x86_64, ASSET_SIZE(name##_x86_64))  \
     : g_str_equal(architecture, "aarch64")                                                        \
         ? unless_empty(name##_aarch64, ASSET_SIZE(name##_aarch64))                                \
         : NULL)

GBytes *carried_agent(const char *architecture)
{
    return CARRIED(agent, architecture);
}

GBytes *carried_heap_library(const char *architecture)
{
    return CARRIED(heap, architecture);
}
