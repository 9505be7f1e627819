/* Leaks 4321 bytes, writes to both streams, and exits with 7. */
#include "case.h"

SITE(site_leak, malloc(4321))

int main(void)
{
    site_leak();
    puts("to stdout");
    fputs("to stderr\n", stderr);
    return 7;
}
