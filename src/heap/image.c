#include "heap/image.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "heap/leaks/findings.h"
#include "heap/stacks.h"
#include "machine/process.h"
#include "machine/process_choice.h"
#include "probe/huge_pages.h"

#define SMALLEST_CAPACITY ((uint64_t)4 << 20)
#define MOST_AHEAD ((uint64_t)4 << 20)
#define LARGE_STATE (8 << 20)
#define HEAD_SIZE offsetof(struct heap_state, segments)

uint64_t heap_image_capacity(GError **error)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    if (limit.rlim_max >= SMALLEST_CAPACITY)
        return MIN(limit.rlim_max, HEAP_STATE_LARGEST);
    fail(
        error, ERROR_FAILED,
        "the limit on file size (ulimit -f) is %s, and tracking needs a memory file of at least %s",
        unit_format(UNIT_BYTES, (int64_t)limit.rlim_max).text,
        unit_format(UNIT_BYTES, SMALLEST_CAPACITY).text);
    return 0;
}

struct heap_image *heap_image_of(int pid, int state_fd)
{
    struct heap_state *head =
        mmap(NULL, HEAD_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, state_fd, 0);
    if (head == MAP_FAILED) {
        close(state_fd);
        return NULL;
    }
    struct heap_image *image = g_new(struct heap_image, 1);
    int process_fd = process_open(pid);
    *image = (struct heap_image){
        .about = process_describe(pid, process_fd),
        .state_fd = state_fd,
        .head = head,
        .process_fd = process_fd,
        .pid_fd = -1,
        .is_foreign = true,
        .stacks = image_stacks_new(),
    };
    image->names = image_names_new(&image->about);
    return image;
}

struct heap_image *heap_image_new(int pid, uint64_t capacity, int64_t now)
{
    int fd = sealed_file_new(HEAP_STATE_NAME, capacity);
    struct heap_image *image = fd < 0 ? NULL : heap_image_of(pid, fd);
    if (!image)
        return NULL;
    image->head->magic = HEAP_STATE_MAGIC;
    image->head->version = HEAP_STATE_VERSION;
    image->head->capacity = capacity;
    image->head->recorder_pid = getpid();
    image->about.started = now;
    image->origin = clock_now() - now;
    image->pid_fd = pidfd_open(pid, 0);
    image->is_foreign = false;
    image->modules_known = 1;
    image->sampler = sampler_new(now);
    return image;
}

static void allocate_huge_page(int fd, uint64_t offset)
{
    char *room = mmap(NULL, 2 * HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return;
    void *page = mmap((void *)huge_page_after((uintptr_t)room), HUGE_PAGE, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_FIXED, fd, (off_t)offset);
    if (page != MAP_FAILED && !huge_page_fill(page))
        madvise(page, HUGE_PAGE, MADV_POPULATE_READ);
    munmap(room, 2 * HUGE_PAGE);
}

void heap_image_allocate_ahead(struct heap_image *image)
{
    uint64_t used = MIN(__atomic_load_n(&image->head->used, __ATOMIC_ACQUIRE), HEAP_STATE_LARGEST);
    uint64_t end = used + MIN(4 * (used - image->used_before), MOST_AHEAD);
    image->used_before = used;
    if (used < SMALLEST_CAPACITY)
        return;
    for (image->allocated = MAX(image->allocated, huge_page_after(used)); image->allocated < end;
         image->allocated += HUGE_PAGE)
        allocate_huge_page(image->state_fd, image->allocated);
}

static void *close_in_thread(void *fd)
{
    close(GPOINTER_TO_INT(fd));
    return NULL;
}

/* The last close frees the pages, which for a large state takes as long as saving it. */
static void close_state(int fd)
{
    struct stat status;
    GThread *thread = fstat(fd, &status) == 0 && status.st_blocks * 512 > LARGE_STATE
                          ? g_thread_try_new("closer", close_in_thread, GINT_TO_POINTER(fd), NULL)
                          : NULL;
    if (thread)
        g_thread_unref(thread);
    else
        close(fd);
}

void heap_image_free(struct heap_image *image)
{
    image_clear(&image->about);
    munmap(image->head, HEAD_SIZE);
    close_state(image->state_fd);
    close(image->process_fd);
    close(image->pid_fd);
    g_clear_pointer(&image->sampler, sampler_free);
    g_clear_pointer(&image->leaks, leak_findings_free);
    image_names_free(image->names);
    image_stacks_free(image->stacks);
    g_free(image);
}
