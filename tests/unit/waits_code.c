/* Unwinds and names this program's own stacks. */
#include <alloca.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "own_code.h"
#include "waits/calls.h"

static char *innermost_names(const struct code_stack *stack, size_t count)
{
    static struct frames frames;
    if (!frames.list)
        frames_init(&frames);
    uint32_t found[WAIT_DEEPEST_STACK];
    code_resolve(code, stack->locations, count, &frames, found);
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(names, "%s%s", i ? " " : "",
                               frames_string(&frames, frames_get(&frames, found[i])->name));
    return g_string_free(names, FALSE);
}

static struct code_stack known, searched;

/* It saves no frame pointer, so the search is left to its caller. */
static OWN_FRAME void look(void)
{
    own_stack(&known, false);
    own_stack(&searched, true);
    STAY();
}

static void assert_search_finds(const char *names)
{
    g_assert_true(known.is_whole && searched.is_whole);
    g_assert_cmpmem(known.locations + 1, (known.depth - 1) * sizeof(uint64_t),
                    searched.locations + 1, (searched.depth - 1) * sizeof(uint64_t));
    g_auto(GStrv) words = g_strsplit(names, " ", 0);
    g_autofree char *found = innermost_names(&searched, g_strv_length(words));
    g_assert_cmpstr(found, ==, names);
}

#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

/* Leaves frames behind from which a walk ends whole. */
static OWN_FRAME void litter(int depth)
{
    KEEP(__builtin_frame_address(0));
    if (depth)
        litter(depth - 1);
    STAY();
}

static OWN_FRAME void with_buffer(void)
{
    char unset[600];
    KEEP(__builtin_frame_address(0));
    KEEP(unset);
    look();
    STAY();
}

static volatile size_t unknown_size = 600;

static OWN_FRAME void with_alloca(void)
{
    litter(20);
    KEEP(alloca(unknown_size));
    look();
    STAY();
}

static OWN_FRAME void jumps_to_buffer(void)
{
    STAY();
    with_buffer();
}

static OWN_FRAME void test_search(void)
{
    KEEP(__builtin_frame_address(0));
    litter(20);
    with_buffer();
    assert_search_finds("look with_buffer test_search");
    with_alloca();
    assert_search_finds("look with_alloca test_search");

    void (*volatile pointer)(void) = with_buffer;
    litter(20);
    pointer();
    assert_search_finds("look with_buffer test_search");
    litter(20);
    jumps_to_buffer();
    assert_search_finds("look with_buffer");
}

static OWN_FRAME void recurse(int depth)
{
    if (depth)
        recurse(depth - 1);
    else
        look();
    STAY();
}

static void test_cut(void)
{
    recurse(2 * WAIT_DEEPEST_STACK);
    g_assert_false(known.is_whole);
    g_assert_cmpuint(known.depth, ==, WAIT_DEEPEST_STACK);

    struct code_stack stack = {0};
    struct live_memory memory = {.tid = gettid()};
    code_unwind(code,
                &(struct code_walk){regions, {.pc = 4096}, false, live_memory_read, &memory, NULL},
                &stack);
    g_assert_true(!stack.is_whole && !stack.depth);
}

static uint64_t location_of(const void *address)
{
    for (size_t i = 0; i < regions->len; i++) {
        const struct code_region *region = &g_array_index(regions, struct code_region, i);
        if (code_region_holds(region, (uint64_t)address))
            return code_region_locate(region, (uint64_t)address);
    }
    g_assert_not_reached();
}

extern const char bare_code[];
__asm__(".text; bare_code: nop; nop; syscall; ret");

static void test_guesses(void)
{
    struct unwind_rule rule = code_rule(code, location_of(bare_code + 3));
    g_assert_true(rule.cfa_register == UNWIND_SP && rule.cfa_offset == 8);
    g_assert_cmpuint(code_rule(code, location_of(bare_code)).cfa_register, ==, UNWIND_FP);
    g_assert_cmpuint(code_rule(code, LOCATION_GENERATED | 4096).cfa_register, ==, UNWIND_FP);
}

static void test_vdso(void)
{
    size_t described = 0;
    for (uint64_t offset = 0; offset < 4096; offset++)
        described += code_rule(code, location_make(CODE_VDSO, offset, 0)).cfa_offset == 8;
    g_assert_true(described > 0 || !getauxval(AT_SYSINFO_EHDR));
}

static void test_file_cut_short(void)
{
    g_autofree char *bytes = NULL;
    size_t size;
    g_assert_true(g_file_get_contents("/proc/self/exe", &bytes, &size, NULL));
    int fd = memfd_create("copy", 0);
    g_assert_cmpint(write(fd, bytes, size), ==, size);
    const uint32_t file = CODE_FILE_LIMIT - 1;
    code_add_file(code, file, "copy", fd, -1);
    uint64_t offset = (uint32_t)location_of((const void *)recurse);
    g_assert_cmpuint(code_rule(code, location_make(file, offset, 0)).kind, ==, UNWIND_PLAIN);
    g_assert_cmpint(ftruncate(fd, 0), ==, 0);
    g_assert_cmpuint(code_rule(code, location_make(file, offset + 1, 0)).kind, ==,
                     UNWIND_UNREADABLE);
}

static void test_calls(void)
{
    const unsigned futex_32_bit = CALL_FIRST_32_BIT + 240, read_32_bit = CALL_FIRST_32_BIT + 3;
    g_assert_cmpint(call_class_of(SYS_fdatasync), ==, CLASS_DESCRIPTOR);
    g_assert_cmpint(call_class_of(SYS_futex), ==, CLASS_FUTEX);
    g_assert_cmpint(call_class_of(SYS_futex_waitv), ==, CLASS_BLOCK);
    g_assert_cmpint(call_class_of(SYS_epoll_wait), ==, CLASS_IO);
    g_assert_cmpint(call_class_of(futex_32_bit), ==, CLASS_BLOCK);
    g_assert_cmpint(call_class_of(read_32_bit), ==, CLASS_IO);
    g_autofree char *name = call_name(futex_32_bit), *absent = call_name(400);
    g_assert_cmpstr(name, ==, "futex");
    g_assert_cmpstr(absent, ==, "system call 400");
}

static void test_mutex_owner(void)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    g_assert_cmpint(live_memory_mutex_owner(gettid(), (uint64_t)&mutex), ==, 0);
    pthread_mutex_lock(&mutex);
    g_assert_cmpint(live_memory_mutex_owner(gettid(), (uint64_t)&mutex), ==, gettid());
    pthread_mutex_unlock(&mutex);
    g_assert_cmpint(live_memory_mutex_owner(gettid(), 8), ==, 0);
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    own_code_load();
    g_test_add_func("/code/search", test_search);
    g_test_add_func("/code/cut", test_cut);
    g_test_add_func("/code/guesses", test_guesses);
    g_test_add_func("/code/vdso", test_vdso);
    g_test_add_func("/code/file-cut-short", test_file_cut_short);
    g_test_add_func("/calls", test_calls);
    g_test_add_func("/memory/mutex-owner", test_mutex_owner);
    return g_test_run();
}
