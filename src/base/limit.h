#pragma once

#include <sys/resource.h>

/* Raises one of our own limits as far as we may. */
static inline void limit_raise(int resource)
{
    struct rlimit limit;
    getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(resource, &limit);
}
