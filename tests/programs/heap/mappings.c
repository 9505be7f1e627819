/* mmap, munmap and mremap. */
#include <fcntl.h>
#include <sys/mman.h>

#include "case.h"

enum {
    KIB = 1024,
    ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS
};

static char *start;

SITE(site_map, mmap(NULL, 32 * KIB, PROT_READ, ANONYMOUS, -1, 0))
SITE(site_fixed, mmap(start + 8 * KIB, 12 * KIB, PROT_READ, ANONYMOUS | MAP_FIXED, -1, 0))
SITE(site_file, mmap64(NULL, 8 * KIB, PROT_READ, MAP_SHARED, open("/bin/sh", O_RDONLY), 0))
SITE(site_refused, mmap(NULL, 8 * KIB, PROT_READ, MAP_SHARED, -1, 0))
SITE(site_large_block, malloc(64 << 20))

static void hole(void)
{
    start = site_map();
    CHECK(munmap(start + 12 * KIB, 4 * KIB) == 0);
}

static void hole_then_lower_range(void)
{
    hole();
    CHECK(munmap(start, 16 * KIB) == 0);
}

static void hole_then_upper_range(void)
{
    hole();
    CHECK(munmap(start + 12 * KIB, 20 * KIB) == 0);
}

static void part_of_a_page(void)
{
    CHECK(munmap(site_map(), 1) == 0);
}

static void fixed(void)
{
    start = site_map();
    CHECK(site_fixed() == start + 8 * KIB);
}

static void file(void)
{
    CHECK(site_file() != MAP_FAILED);
}

static void refused(void)
{
    start = site_map();
    CHECK(site_refused() == MAP_FAILED && errno == EBADF);
    CHECK(munmap(start + 1, 8 * KIB) == -1 && errno == EINVAL);
    CHECK(mremap(start, 8 * KIB, 16 * KIB, 0) == MAP_FAILED && errno == ENOMEM);
}

/* The rest of the mapping is in the way, so the first 8 KiB have to move in order to grow. */
FRAME char *site_move(void)
{
    start = KEEP(mmap(NULL, 12 * KIB, PROT_READ, ANONYMOUS, -1, 0));
    char *moved = mremap(start, 8 * KIB, 64 * KIB, MREMAP_MAYMOVE);
    CHECK(moved != MAP_FAILED && moved != start);
    return moved;
}

static void move_then_old_range(void)
{
    site_move();
    CHECK(munmap(start, 12 * KIB) == 0);
}

static void move_then_new_range(void)
{
    CHECK(munmap(site_move(), 64 * KIB) == 0);
}

static void large_block(void)
{
    CHECK(site_large_block());
}

SCENARIOS(hole, hole_then_lower_range, hole_then_upper_range, part_of_a_page, fixed, file, refused,
          move_then_old_range, move_then_new_range, large_block)
