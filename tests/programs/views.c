/*
 * A heap whose every figure is known. With no argument, the peak is 70,000 bytes in three blocks,
 * 30,000 are never freed, and there are 103 calls. An argument adds that many bytes to load_index.
 */
#include <stdlib.h>

#define KEPT_APART __attribute__((noinline))

static void *volatile block;

KEPT_APART static void xmalloc(size_t size)
{
    block = malloc(size);
}

KEPT_APART static void load_index(size_t size)
{
    xmalloc(size);
    xmalloc(10000);
}

KEPT_APART static void render_page(void)
{
    xmalloc(40000);
    free(block);
}

KEPT_APART static void parse_words(void)
{
    for (int i = 0; i < 100; i++) {
        xmalloc(8);
        free(block);
    }
}

int main(int count, char **words)
{
    load_index(20000 + (count > 1 ? strtoul(words[1], NULL, 10) : 0));
    render_page();
    parse_words();
    return 0;
}
