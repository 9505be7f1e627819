#include "target/common/linkage.h"

/* We are kept out of gcc's ASan programs where the exec is seen in time. This covers the others. */
EXPORT const char *asan_default_options(void) __asm__("__asan_default_options");
EXPORT const char *asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
