/* A library's constructor runs before a preloaded library's, and its destructor after. */
#include "case.h"

__attribute__((constructor)) static void site_library_constructor(void)
{
    KEEP(malloc(18));
}

__attribute__((destructor)) static void site_library_destructor(void)
{
    KEEP(malloc(19));
}
