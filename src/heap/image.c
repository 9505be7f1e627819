#include "heap/image.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "heap/leaks/findings.h"
#include "heap/stacks.h"
#include "machine/process.h"
#include "machine/process_choice.h"
#include "probe/heap_state_file.h"
#include "probe/huge_pages.h"

#define MOST_AHEAD ((uint64_t)4 << 20)
#define LARGE_STATE (8 << 20)

static struct heap_image *image_new(int state_fd)
{
    struct heap_state *head = heap_head_map(state_fd);
    if (!head) {
        close(state_fd);
        return NULL;
    }
    struct heap_image *image = g_new(struct heap_image, 1);
    *image = (struct heap_image){
        .state_fd = state_fd,
        .head = head,
        .process_fd = -1,
        .is_foreign = true,
        .stacks = image_stacks_new(),
    };
    return image;
}

struct heap_image *heap_image_of(int pid, int state_fd)
{
    struct heap_image *image = image_new(state_fd);
    if (!image)
        return NULL;
    image->process_fd = process_open(pid);
    image->about = process_describe(pid, image->process_fd);
    image->names = image_names_new(perf_map_new(&image->about));
    return image;
}

struct heap_image *heap_image_of_copy(struct image about, int state_fd)
{
    struct heap_image *image = image_new(state_fd);
    if (!image) {
        image_clear(&about);
        return NULL;
    }
    image->about = about;
    image->names = image_names_new(NULL);
    image->names->expects_map = perf_map_is_expected(about.executable);
    return image;
}

void heap_image_begin(struct heap_image *image, const struct heap_image *earlier, int64_t origin,
                      int64_t now)
{
    if (earlier && earlier->about.start_ticks == image->about.start_ticks)
        image->about.exec_number = earlier->about.exec_number + 1;
    image->about.started = now;
    image->origin = origin;
    image->is_foreign = false;
    image->modules_known = 1;
    image->sampler = sampler_new(now);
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
    uint64_t claimed = __atomic_load_n(&image->head->used, __ATOMIC_ACQUIRE);
    uint64_t used = MIN(claimed, HEAP_STATE_LARGEST);
    uint64_t end = used + MIN(4 * (used - image->used_before), MOST_AHEAD);
    image->used_before = used;
    if (used < HEAP_SMALLEST_CAPACITY)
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
    heap_head_unmap(image->head);
    close_state(image->state_fd);
    process_close(image->process_fd);
    g_clear_pointer(&image->sampler, sampler_free);
    g_clear_pointer(&image->leaks, leak_findings_free);
    image_names_free(image->names);
    image_stacks_free(image->stacks);
    g_free(image);
}
