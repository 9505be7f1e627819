/* Ways to read "hidden" that a tracer may be unable to follow. */
#include <linux/io_uring.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/mount.h>

#include "steps.h"

static void *map_ring(int ring, off_t part)
{
    void *memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, part);
    CHECK(memory != MAP_FAILED);
    return memory;
}

/* Like real programs, it makes plain calls where it cannot have a ring. */
static void through_ring(void)
{
    struct io_uring_params layout = {0};
    int ring = syscall(SYS_io_uring_setup, 1, &layout);
    if (ring < 0) {
        read_file("hidden");
        return;
    }
    char *queues = map_ring(ring, IORING_OFF_SQ_RING);
    struct io_uring_sqe *request = map_ring(ring, IORING_OFF_SQES);
    *request = (struct io_uring_sqe){
        .opcode = IORING_OP_OPENAT, .fd = AT_FDCWD, .addr = (unsigned long)"hidden"};
    __atomic_store_n((unsigned *)(queues + layout.sq_off.tail), 1, __ATOMIC_RELEASE);
    CHECK(syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 1);
    CHECK(((struct io_uring_cqe *)(queues + layout.cq_off.cqes))->res >= 0);
}

static void under_new_root(void)
{
    CHECK(!geteuid() || !unshare(CLONE_NEWUSER));
    CHECK(!chroot("."));
    read_file("/hidden");
}

static void through_bind_mount(void)
{
    CHECK(!unshare(CLONE_NEWNS | (geteuid() ? CLONE_NEWUSER : 0)));
    CHECK(!mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
    CHECK(!mount("hidden", "cover", NULL, MS_BIND, NULL));
    read_file("cover");
}

static void as_owner(void)
{
    printf("%d\n", geteuid());
    read_file("hidden");
}

SCENARIOS(through_ring, under_new_root, through_bind_mount, as_owner)
