/* Its peak is 8 MiB of text and an index of INDEX_KIB. */
#include <stdlib.h>

#ifndef INDEX_KIB
#define INDEX_KIB 2048
#endif
#define OPAQUE __attribute__((noipa)) static

void *text, *entries;

OPAQUE void read_input(void)
{
    text = malloc(8 << 20);
}

#line INDEX_KIB /* as a change would move it */
OPAQUE void build_index(void)
{
    entries = malloc(INDEX_KIB << 10);
}

int main(void)
{
    read_input();
    build_index();
    free(entries);
    free(text);
}
