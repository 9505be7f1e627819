/* Allocates at the ends of a million distinct stacks, which have three million frames together. */
#include <stdlib.h>

static void *volatile block;
static volatile unsigned returns;

static void unicode_step(unsigned depth, unsigned seed);
static void other_step(unsigned depth, unsigned seed);

static __attribute__((noipa)) void allocate(unsigned seed)
{
    block = malloc(16 + seed % 512);
    if (seed >> 29)
        free(block);
}

/* The count after the calls keeps them from becoming jumps. */
#define STEP(name)                                                                                 \
    static __attribute__((noipa)) void name(unsigned depth, unsigned seed)                         \
    {                                                                                              \
        if (depth) {                                                                               \
            unicode_step(depth - 1, seed * 2654435761U + 1);                                       \
            other_step(depth - 1, seed * 2246822519U + 7);                                         \
        } else {                                                                                   \
            allocate(seed);                                                                        \
        }                                                                                          \
        returns++;                                                                                 \
    }

STEP(unicode_step)
STEP(other_step)

int main(void)
{
    other_step(20, 1);
    return 0;
}
