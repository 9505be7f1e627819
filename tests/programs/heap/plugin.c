/* Built several times. With the same code and another FRAME_BYTES, two builds have their calls at
 * the same offsets but need different rules to unwind. */
#include "case.h"

#ifndef NAME
#define NAME site_plugin
#define FRAME_BYTES 8
#define BLOCK_BYTES 333
#endif

FRAME void NAME(void)
{
    char frame[FRAME_BYTES];
    KEEP(memset(KEEP(frame), 0, (size_t)KEEP((void *)sizeof frame)));
    KEEP(malloc(BLOCK_BYTES));
}

void enter(void)
{
    NAME();
    NO_TAIL_CALL();
}
