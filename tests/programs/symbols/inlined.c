/* Allocates 12,345 bytes through two inlined calls. Tests find lines by their comments. */
#include <stdlib.h>

#ifndef OUTER
#define OUTER outer
#endif

void *volatile kept;
int table[64];

static inline __attribute__((always_inline)) void inner(size_t size)
{
    kept = malloc(size); /* in inner */
}

static inline __attribute__((always_inline)) void middle(size_t size)
{
    inner(size + 5); /* in middle */
}

static __attribute__((noinline)) void OUTER(size_t size)
{
    middle(size + 40); /* in outer */
}

int main(void)
{
    OUTER(12300);
    return kept == NULL;
}
