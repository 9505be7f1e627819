/* GCC inlines both of these functions into themselves, but only one calls itself. */
#include <stdlib.h>

void *volatile kept;

void rejoined(size_t size)
{
    if (__builtin_expect(size == 0, 1))
        return;
    for (size_t i = 0; i < size; i++) {
        kept = malloc(size + i);
        kept = malloc(size * i);
        kept = malloc(size - i);
    }
}

/* Only a function that could be inlined somewhere is split. */
void (*volatile taken)(size_t) = rejoined;

static inline void recursive(int depth)
{
    if (depth > 0)
        recursive(depth - 1);
    free(kept);
}

int main(int argc, char **argv)
{
    (void)argv;
    recursive(argc);
}
