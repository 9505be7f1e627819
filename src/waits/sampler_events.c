#include "waits/sampler_events.h"

#include <asm/perf_regs.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "waits/sampler_files.h"

enum {
    STACK_COPY = 32 << 10,
    RING_SIZE = 256 << 10, /* it counts as locked memory */
};

/* The words of a PERF_RECORD_SAMPLE. After the copy comes the number of its bytes that are valid.
 */
enum {
    WORD_ABI = 1,
    WORD_FP,
    WORD_SP,
    WORD_PC,
    WORD_COPY_SIZE,
    WORD_COPY,
};

struct cpu_samples {
    struct perf_event_mmap_page *head;
    uint64_t at, next; /* where the sample that was taken starts and ends */
    uint64_t sp, copied;
};

static int open_event(struct perf_event_attr event, int tid)
{
    event.size = sizeof event;
    event.exclude_kernel = event.exclude_hv = 1;
    return (int)syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

int events_open_first(void)
{
    return open_event((struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                               .config = PERF_COUNT_SW_DUMMY,
                                               .disabled = 1},
                      0);
}

int tripwire_open(int tid, uint64_t pc)
{
    int fd = open_event((struct perf_event_attr){.type = PERF_TYPE_BREAKPOINT,
                                                 .bp_type = HW_BREAKPOINT_X,
                                                 .bp_addr = pc,
                                                 .bp_len = sizeof(long),
                                                 .sample_period = 1,
                                                 .disabled = 1},
                        tid);
    if (descriptor_can_be_kept(fd) && ioctl(fd, PERF_EVENT_IOC_REFRESH, 1) == 0)
        return fd;
    if (fd >= 0)
        close(fd);
    return -1;
}

bool tripwire_was_hit(int fd)
{
    uint64_t hits;
    return read(fd, &hits, sizeof hits) == sizeof hits && hits;
}

struct cpu_samples *cpu_samples_new(int tid)
{
    int fd = open_event(
        (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                 .config = PERF_COUNT_SW_CPU_CLOCK,
                                 .sample_period = CPU_SAMPLE_PERIOD,
                                 .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                                 .sample_regs_user = 1 << PERF_REG_X86_BP | 1 << PERF_REG_X86_SP |
                                                     1 << PERF_REG_X86_IP,
                                 .sample_stack_user = STACK_COPY},
        tid);
    if (fd < 0)
        return NULL;
    /* The mapping keeps the event alive. */
    void *head = mmap(NULL, getpagesize() + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (head == MAP_FAILED)
        return NULL;
    struct cpu_samples *samples = g_new0(struct cpu_samples, 1);
    samples->head = head;
    return samples;
}

void cpu_samples_free(struct cpu_samples *samples)
{
    munmap(samples->head, getpagesize() + RING_SIZE);
    g_free(samples);
}

/* A record may wrap around the ring's end, but none of its words does. */
static const void *word_place(const struct cpu_samples *samples, uint64_t index)
{
    return (const char *)samples->head + getpagesize() + (samples->at + 8 * index) % RING_SIZE;
}

static uint64_t word_at(const struct cpu_samples *samples, uint64_t index)
{
    return *(const uint64_t *)word_place(samples, index);
}

static bool read_copy(void *context, uint64_t address, uint64_t *word)
{
    const struct cpu_samples *samples = context;
    uint64_t offset = address - samples->sp;
    /* An epilogue's rules still name the slots that it has popped, which are not in the copy. */
    if (address < samples->sp && samples->sp - address <= 128) {
        *word = word_at(samples, WORD_FP);
        return true;
    }
    if (offset % 8 || offset / 8 >= samples->copied / 8)
        return false;
    *word = word_at(samples, WORD_COPY + offset / 8);
    return true;
}

bool cpu_samples_take(struct cpu_samples *samples, struct code_walk *walk)
{
    for (;;) {
        samples->at = samples->next;
        __atomic_store_n(&samples->head->data_tail, samples->at, __ATOMIC_RELEASE);
        if (samples->at == __atomic_load_n(&samples->head->data_head, __ATOMIC_ACQUIRE))
            return false;
        const struct perf_event_header *header = word_place(samples, 0);
        samples->next += header->size;
        if (header->type == PERF_RECORD_SAMPLE &&
            word_at(samples, WORD_ABI) != PERF_SAMPLE_REGS_ABI_NONE)
            break;
    }
    uint64_t size = word_at(samples, WORD_COPY_SIZE);
    samples->copied = size ? word_at(samples, WORD_COPY + size / 8) : 0;
    samples->sp = word_at(samples, WORD_SP);
    *walk = (struct code_walk){.at = {.pc = word_at(samples, WORD_PC) + 1,
                                      .sp = samples->sp,
                                      .fp = word_at(samples, WORD_FP)},
                               .read = read_copy,
                               .context = samples};
    return true;
}
