#include "waits/tracer_programs.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/asset.h"
#include "base/error.h"
#include "waits/calls.h"

#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"
#define RULES_SIZE (sizeof(struct rule_bucket) << RULE_BUCKET_BITS)

ASSET(waits_object, "waits.bpf");

/* It takes a tenth of a second to learn this from libbpf. */
static gboolean check_kernel(GError **error)
{
    int fd = bpf_map_create(BPF_MAP_TYPE_LRU_HASH, NULL, 4, 4, 1, NULL);
    if (fd < 0)
        return fail_errno(error, "the kernel refuses to load it");
    close(fd);
    return access(KERNEL_TYPES, R_OK) == 0 ||
           fail(error, ERROR_FAILED, "this kernel shows no BTF at " KERNEL_TYPES);
}

static int map_fd(const struct programs *programs, const char *name)
{
    return bpf_object__find_map_fd_by_name(programs->object, name);
}

static void *map_memory(const struct programs *programs, const char *name, size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, map_fd(programs, name), 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static gboolean load(struct programs *programs, GError **error)
{
    if (!g_getenv("PROCLENS_BPF_LOG"))
        libbpf_set_print(NULL);
    LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "proclens");
    programs->object = bpf_object__open_mem(waits_object, ASSET_SIZE(waits_object), &options);
    if (!programs->object || bpf_object__load(programs->object) ||
        !(programs->control = map_memory(programs, ".bss", sizeof *programs->control)) ||
        !(programs->rules = map_memory(programs, "rules", RULES_SIZE)))
        return fail_errno(error, "the kernel refuses to load it");
    programs->ring_fd = map_fd(programs, "ring");
    for (unsigned call = 0; call < CALL_COUNT; call++)
        programs->control->classes[call] = call_class_of(call);
    programs->control->times_calls = true;
    programs->control->last_file = CODE_FIRST_FILE - 1;
    return TRUE;
}

/* A timer for each processor costs nothing when threads switch, unlike one for each thread. */
static gboolean attach_timers(struct programs *programs, const struct bpf_program *program,
                              GError **error)
{
    struct perf_event_attr timer = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof timer,
                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .sample_period = TRACE_SAMPLE_PERIOD,
                                    .disabled = true,
                                    .exclude_idle = true};
    for (int cpu = 0, count = libbpf_num_possible_cpus(); cpu < count; cpu++) {
        int fd = (int)syscall(SYS_perf_event_open, &timer, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
        if (fd < 0 && errno == ENODEV)
            continue; /* it is offline */
        struct bpf_link *link = fd < 0 ? NULL : bpf_program__attach_perf_event(program, fd);
        if (!link) {
            fail_errno(error, "the kernel refuses to attach it to a perf event");
            if (fd >= 0)
                close(fd);
            return FALSE;
        }
        g_ptr_array_add(programs->links, link);
    }
    return TRUE;
}

static gboolean attach(struct programs *programs, const struct bpf_program *program, GError **error)
{
    if (bpf_program__type(program) == BPF_PROG_TYPE_PERF_EVENT)
        return attach_timers(programs, program, error);
    struct bpf_link *link = bpf_program__attach(program);
    const char *section = bpf_program__section_name(program);
    if (!link)
        return fail_errno(error, "the kernel refuses to attach it to %s", section);
    if (g_str_has_prefix(section, "iter/"))
        programs->iterator = link;
    else
        g_ptr_array_add(strstr(section, "/sys_") ? programs->call_links : programs->links, link);
    return TRUE;
}

static void link_free(void *link)
{
    bpf_link__destroy(link);
}

struct programs *programs_new(GError **error)
{
    OWNED(programs) programs = g_new0(struct programs, 1);
    programs->links = g_ptr_array_new_with_free_func(link_free);
    programs->call_links = g_ptr_array_new_with_free_func(link_free);
    if (!check_kernel(error) || !load(programs, error))
        return NULL;
    for (struct bpf_program *program = NULL;
         (program = bpf_object__next_program(programs->object, program));)
        if (!attach(programs, program, error))
            return NULL;
    return g_steal_pointer(&programs);
}

void programs_free(struct programs *programs)
{
    g_ptr_array_unref(programs->call_links);
    g_ptr_array_unref(programs->links);
    bpf_link__destroy(programs->iterator);
    if (programs->control)
        munmap((void *)programs->control, sizeof *programs->control);
    if (programs->rules)
        munmap(programs->rules, RULES_SIZE);
    bpf_object__close(programs->object);
    g_free(programs);
}

gboolean programs_choose(struct programs *programs, int pid, uint32_t image, GError **error)
{
    programs->control->last_image = image;
    return bpf_map_update_elem(map_fd(programs, "chosen"), &pid, &image, BPF_ANY) == 0 ||
           fail_errno(error, "cannot hand pid %d to BPF", pid);
}

int programs_pass(struct programs *programs, enum trace_pass pass)
{
    programs->control->pass = pass;
    programs->control->passed = 0;
    int fd = bpf_iter_create(bpf_link__fd(programs->iterator));
    if (fd < 0)
        return -1;
    /* The iterator writes nothing. A read gives up after a million tasks, to be called again. */
    ssize_t size;
    while ((size = read(fd, &(char){0}, 1)) < 0 && (errno == EAGAIN || errno == EINTR))
        continue;
    close(fd);
    return size < 0 ? -1 : (int)programs->control->passed;
}

void programs_leave_calls(struct programs *programs)
{
    programs->control->times_calls = false;
    g_ptr_array_set_size(programs->call_links, 0);
}

void programs_detach(struct programs *programs)
{
    g_ptr_array_set_size(programs->call_links, 0);
    g_ptr_array_set_size(programs->links, 0);
}

void programs_put_rule(struct programs *programs, uint64_t location, struct unwind_rule rule)
{
    struct rule_bucket *bucket = &programs->rules[rule_bucket_of(location)];
    size_t way = 0;
    for (; way < RULE_WAYS && bucket->locations[way]; way++)
        if (bucket->locations[way] == location)
            return;
    if (way == RULE_WAYS)
        way = g_random_int_range(0, RULE_WAYS);
    __atomic_store_n(&bucket->locations[way], 0, __ATOMIC_SEQ_CST);
    bucket->rules[way] = rule;
    __atomic_store_n(&bucket->locations[way], location, __ATOMIC_SEQ_CST);
}

GArray *programs_read_totals(struct programs *programs)
{
    GArray *totals = g_array_new(FALSE, FALSE, sizeof(struct trace_total));
    size_t cpus = libbpf_num_possible_cpus();
    g_autofree struct total_bucket *buckets = g_new(struct total_bucket, cpus);
    int fd = map_fd(programs, "totals");
    for (uint32_t index = 0; index < TOTAL_TABLES * TOTAL_BUCKETS; index++) {
        if (bpf_map_lookup_elem(fd, &index, buckets))
            continue;
        for (size_t i = 0; i < cpus * TOTAL_WAYS; i++)
            if (buckets[i / TOTAL_WAYS].slots[i % TOTAL_WAYS].amount.count)
                g_array_append_val(totals, buckets[i / TOTAL_WAYS].slots[i % TOTAL_WAYS]);
    }
    return totals;
}
