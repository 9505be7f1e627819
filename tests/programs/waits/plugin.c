/* Built with several NAMEs and FRAME_BYTES: the same addresses then have other unwind rules. */
#include "../heap/case.h"

#ifndef NAME
#define NAME in_plugin
#define FRAME_BYTES 8
#endif

FRAME void NAME(void (*site)(void))
{
    char room[FRAME_BYTES];
    memset(KEEP(room), 0, sizeof room);
    site();
    KEEP(room);
}

void enter(void (*site)(void))
{
    NAME(site);
    NO_TAIL_CALL();
}

#ifdef NAPS_AT_START
__attribute__((constructor)) static void site_constructor(void)
{
    usleep(50000);
}
#endif
