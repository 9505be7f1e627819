/* One wait, for any C library and word size. With an argument, it first deletes that file. */
#include "timed.h"

NAPPING_SITE(site, 200)

FRAME void outer(void)
{
    site();
    NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
    CHECK(argc == 1 || unlink(argv[1]) == 0);
    outer();
}
