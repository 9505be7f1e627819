/* After a byte of input, its RSS grows by a leak, a cache and fragmentation at once. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LOST = 96 << 10,
    CACHED = 64 << 10,
    SESSIONS = 16,
    REQUESTS = 64
};

/* A macro, so that each use is a site of its own. */
#define FILLED(size) fill(malloc(size), size)
#define OPAQUE __attribute__((noipa)) static

void *page_cache, *sessions;

OPAQUE void *fill(void *block, size_t size)
{
    return memset(block, 1, size);
}

static void push(void **list, void **block)
{
    *block = *list;
    *list = block;
}

OPAQUE void parse_header(void)
{
    FILLED(LOST);
}

OPAQUE void render_page(void)
{
    push(&page_cache, FILLED(CACHED));
}

/* Each pair is larger than all before it, so it fits none of the holes that they left. */
OPAQUE void open_session(size_t request)
{
    void *buffers[SESSIONS];
    for (int i = 0; i < SESSIONS; i++) {
        buffers[i] = FILLED(1100 + 16 * request);
        push(&sessions, FILLED(1100 + 16 * request));
    }
    for (int i = 0; i < SESSIONS; i++)
        free(buffers[i]);
}

int main(void)
{
    printf("%d\n", getpid());
    fflush(stdout);
    getchar();
    for (size_t request = 0; request < REQUESTS; request++) {
        parse_header();
        render_page();
        open_session(request);
    }
    puts("served");
    fflush(stdout);
    pause();
}
