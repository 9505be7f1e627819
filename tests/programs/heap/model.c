/* Random calls, with the program's own account of them. Argument: a seed.
 * Prints lines of METRIC SITE VALUE. */
#include <sys/mman.h>

#include "case.h"

enum {
    SITE_COUNT = 4,
    SLOT_COUNT = 3000,
    PAGE = 4096,
    PAGE_COUNT = 1 << 15
};

static unsigned long long state;
static long live[SITE_COUNT], live_count[SITE_COUNT], allocated[SITE_COUNT];
static long allocations[SITE_COUNT], peak[SITE_COUNT];

#define PRINT(metric) print(#metric, metric)

static void print(const char *metric, const long *values)
{
    for (int site = 0; site < SITE_COUNT; site++)
        printf("%s site_%d %ld\n", metric, site, values[site]);
}

/* Every power of two up to 2^bits is as likely as the next, and so are its two neighbours. */
static size_t random_size(int bits)
{
    size_t power = 2ul << random_below(&state, bits);
    return random_below(&state, 4) ? 1 + random_below(&state, power)
                                   : power - 1 + random_below(&state, 3);
}

enum call {
    MALLOC,
    CALLOC,
    ALIGNED,
    REALLOC,
    MAP,
    REMAP
};

struct request {
    enum call call;
    void *address, *destination;
    size_t size, old_size;
};

#define MODEL_SITE(name)                                                                           \
    FRAME void *name(struct request request)                                                       \
    {                                                                                              \
        switch (request.call) {                                                                    \
        case MALLOC:                                                                               \
            return KEEP(malloc(request.size));                                                     \
        case CALLOC:                                                                               \
            return KEEP(calloc(1, request.size));                                                  \
        case ALIGNED:                                                                              \
            return posix_memalign(&request.address, 64, request.size) ? NULL : request.address;    \
        case REALLOC:                                                                              \
            return KEEP(realloc(request.address, request.size));                                   \
        case MAP:                                                                                  \
            return KEEP(mmap(request.address, request.size, PROT_NONE,                             \
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));                     \
        default:                                                                                   \
            return KEEP(mremap(request.address, request.old_size, request.size,                    \
                               MREMAP_MAYMOVE | MREMAP_FIXED, request.destination));               \
        }                                                                                          \
    }

MODEL_SITE(site_0)
MODEL_SITE(site_1)
MODEL_SITE(site_2)
MODEL_SITE(site_3)

static void *(*const sites[SITE_COUNT])(struct request) = {site_0, site_1, site_2, site_3};

static struct block {
    void *address;
    size_t size;
    int site;
} slots[SLOT_COUNT];

static void account(const struct block *block, int sign)
{
    static long total, highest;
    live[block->site] += sign * (long)block->size;
    live_count[block->site] += sign;
    total += sign * (long)block->size;
    if (total > highest) {
        highest = total;
        memcpy(peak, live, sizeof peak);
    }
}

static void change_block(struct block *block)
{
    struct request request = {.call = random_below(&state, REALLOC + 1)};
    if (block->address) {
        account(block, -1);
        if (random_below(&state, 3)) {
            free(block->address);
            block->address = NULL;
            return;
        }
        request = (struct request){.call = REALLOC, .address = block->address};
    }
    request.size = random_size(random_below(&state, 100) ? 13 : 24);
    int site = random_below(&state, SITE_COUNT);
    *block = (struct block){sites[site](request), request.size, site};
    CHECK(block->address);
    account(block, +1);
    allocations[site]++;
    allocated[site] += request.size;
}

static void blocks(void)
{
    state = atol(arguments[0]);
    for (int step = 0; step < 200000; step++)
        change_block(&slots[random_below(&state, SLOT_COUNT)]);
    PRINT(live);
    PRINT(live_count);
    PRINT(allocated);
    PRINT(allocations);
    PRINT(peak);
}

/* Far from where the kernel puts mappings, so that nothing else moves into the holes. */
static char *const arena = (char *)0x200000000000;

/* Pages with one number came from one call, and so lie in one mapping. 0 is unmapped. */
static struct page {
    int number, site;
} pages[PAGE_COUNT];

static void mark(size_t first, size_t count, struct page page)
{
    while (count--)
        pages[first++] = page;
}

/* A range is moved by the function that mapped it, so its owner does not depend on which of the
 * two calls is charged. */
static void move_range(size_t first, size_t count, int number)
{
    size_t source = random_below(&state, PAGE_COUNT), length = 0, limit = random_size(10);
    struct page page = pages[source];
    while (length < limit && source + length < PAGE_COUNT &&
           pages[source + length].number == page.number)
        length++;
    if (!page.number || (source < first + count && first < source + length))
        return;
    struct request request = {REMAP, arena + source * PAGE, arena + first * PAGE, count * PAGE,
                              length * PAGE};
    CHECK(sites[page.site](request) == request.destination);
    mark(source, length, (struct page){0});
    mark(first, count, (struct page){number, page.site});
}

static void change_range(int number)
{
    size_t count = random_size(random_below(&state, 200) ? 6 : 13);
    size_t first = random_below(&state, PAGE_COUNT - count);
    struct request request = {.call = MAP, .address = arena + first * PAGE, .size = count * PAGE};
    int site = random_below(&state, SITE_COUNT);
    switch (random_below(&state, 3)) {
    case 0:
        CHECK(sites[site](request) == request.address);
        mark(first, count, (struct page){number, site});
        break;
    case 1:
        CHECK(munmap(request.address, request.size) == 0);
        mark(first, count, (struct page){0});
        break;
    default:
        move_range(first, count, number);
    }
}

static void ranges(void)
{
    state = atol(arguments[0]);
    for (int number = 1; number <= 20000; number++)
        change_range(number);
    for (size_t i = 0; i < PAGE_COUNT; i++)
        live[pages[i].site] += pages[i].number ? PAGE : 0;
    PRINT(live);
}

SCENARIOS(blocks, ranges)
