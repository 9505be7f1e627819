#include <signal.h>

#include "profile/roles.h"
#include "view_sample.h"

static void assert_own(const char *names, bool own)
{
    OWNED(roles) roles = roles_new();
    OWNED(recording) recording = recording_new("heap");
    g_auto(GStrv) list = g_strsplit(names, ";", -1);
    for (char **name = list; *name; name++) {
        uint32_t frame = sample_frame(&recording->frames, *name, 0);
        if ((roles_judge(roles, &recording->frames, frame) == ROLE_OWN) != own)
            g_error("'%s' was judged wrongly", *name);
    }
}

static void test_wrappers(void)
{
    assert_own("operator new;operator new[];Node::operator new;xmalloc;xrealloc;xstrdup;__strdup;"
               "g_malloc0_n;g_try_realloc;zmalloc;malloc_or_die;safe_calloc;llvm::safe_malloc;"
               "std::allocator<int>::allocate;__gnu_cxx::new_allocator<int>::allocate;"
               "std::vector<Item>::_M_realloc_insert<Item>;alloc::raw_vec::finish_grow;"
               "<alloc::string::String as core::clone::Clone>::clone;__rust_alloc_zeroed;"
               "<T as alloc::string::ToString>::to_string;PyMem_RawMalloc;_PyObject_GC_New;"
               "PyObject_Malloc;sqlite3Malloc;sqlite3DbMallocRawNN;sqlite3_realloc64;CRYPTO_zalloc;"
               "llvm::allocate_buffer;llvm::SmallVectorBase<unsigned int>::grow_pod;"
               "llvm::BumpPtrAllocatorImpl<llvm::MallocAllocator, 4096ul>::Allocate;"
               "push_back@/usr/include/c++/12/bits/stl_vector.h:1",
               false);
}

static void test_own_code(void)
{
    assert_own("main;allocate_table;leak_malloc;malloc_many;allocate;alloc_node;do_alloc;"
               "test_realloc;standard::load;Cache<std::string>::fill;sqlite3VdbeExec;"
               "PyObject_Call;operator();Table<std::allocator<int> >::rehash;"
               "<app::Tree as core::clone::Clone>::clone",
               true);
}

static void test_sites_have_lines_and_callers(void)
{
    OWNED(sample)
    sample = sample_new(ROWS({"main;read;add@t.c:4|std::vector<int>::push_back;operator new", 600},
                             {"main;write;add@t.c:4;xmalloc", 200}, {"main;db+0x10;db+0x20", 100},
                             {"main;step;db+0x40;sqlite3Malloc;db+0x30", 60},
                             {"_start;__libc_init;xmalloc", 40}));
    sample_overview(sample);
    assert_matches(sample->text,
                   "^At the peak\n +800 B +80.0%  add  t.c:4 ← read \\(75%\\) ← main\n"
                   " +100 B +10.0%  db\\+0x20 ← main\n"
                   " +60 B +6.0%  step ← main\n +40 B +4.0%  __libc_init$");
    assert_matches(sample->text, "still live, in 1,000 blocks");
}

static void test_many_stacks_keep_their_main_caller(void)
{
    enum {
        COUNT = 60000
    };
    g_autofree struct sample_row *rows = g_new0(struct sample_row, COUNT + 1);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < COUNT; i++)
        rows[i] = (struct sample_row){g_rand_int_range(random, 0, 4) ? "often;add" : "rare;add", 1};
    OWNED(sample) sample = sample_new(rows);
    assert_matches(sample_overview(sample), "^ +60,000 100.0%  add ← often \\(7[4-6]%\\)$");
}

static void test_a_heap_that_was_not_tracked_has_no_figures(void)
{
    OWNED(sample) sample = sample_new(ROWS({"", METRIC_UNKNOWN}));
    assert_matches(sample_overview(sample), "\\A.*\nIts heap is unknown.\n\n\\z");
}

static void test_run_processes_and_next_command(void)
{
    OWNED(sample) sample = sample_new(ROWS({"main", 1}));
    sample_add(sample->recording, 200, 0, ROWS({"main", 3}));
    sample->recording->command = g_strsplit("./app,two words", ",", -1);
    sample->recording->wait_status = SIGSEGV;
    sample->recording->source = g_strdup("-it's.lens");
    recording_add_note(sample->recording, NOTE_HINT, NO_IMAGE, "try this");
    sample_overview(sample);
    assert_matches(sample->text, "\\A./app 'two words': killed by SIGSEGV");
    assert_matches(sample->text, "4 B  peak, as the sum");
    assert_matches(sample->text, "3 B +75.0%  pid 200  app\n +1 B +25.0%  pid 100");
    assert_matches(sample->text,
                   "^note: try this\nnext: proclens report ./'-it'\\\\''s.lens' .*\n\\z");
}

static void test_advice_names_modules_that_are_shown(void)
{
    OWNED(sample) sample = sample_new(ROWS({"main;fill", 1}));
    struct frames *frames = &sample->recording->frames;
    const char *paths[] = {"/opt/app", "/usr/lib/libfill.so.1"};
    for (uint32_t i = 0; i < G_N_ELEMENTS(paths); i++)
        frames_get(frames, i + 1)->module = frames_add_module(
            frames, (struct module){frames_intern(frames, paths[i]), 0, MODULE_EXPORTS, 0});
    assert_matches(sample_overview(sample),
                   "^symbols: libfill.so.1 has no .*-dbgsym.*DEBUGINFOD_URLS");
    frames_module(frames, 2)->detail = MODULE_LINES;
    g_assert_null(strstr(sample_overview(sample), "symbols:"));
}

static void test_few_and_many_unnamed_stacks_agree(void)
{
    g_autoptr(GString) near = g_string_new("main;parse"), far = g_string_new("main;parse;app+0x1");
    for (int i = 0; i < 16; i++) {
        g_string_append(near, ";app+0x2");
        g_string_append(far, ";app+0x3");
    }
    for (size_t count = 100; count <= 100000; count *= 1000) {
        g_autofree struct sample_row *rows = g_new0(struct sample_row, count + 1);
        rows[0] = (struct sample_row){near->str, 3 * (int64_t)count};
        rows[1] = (struct sample_row){far->str, 2 * (int64_t)count};
        for (size_t i = 2; i < count; i++)
            rows[i] = (struct sample_row){"main;app+0x4", 1};
        OWNED(sample) sample = sample_new(rows);
        assert_matches(sample_overview(sample),
                       "At the peak\n.*%  parse .*\n.*%  app\\+0x3\n.*%  app\\+0x4 ");
    }
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/overview/wrappers", test_wrappers);
    g_test_add_func("/overview/own-code", test_own_code);
    g_test_add_func("/overview/sites", test_sites_have_lines_and_callers);
    g_test_add_func("/overview/many-stacks", test_many_stacks_keep_their_main_caller);
    g_test_add_func("/overview/untracked", test_a_heap_that_was_not_tracked_has_no_figures);
    g_test_add_func("/overview/run", test_run_processes_and_next_command);
    g_test_add_func("/overview/advice", test_advice_names_modules_that_are_shown);
    g_test_add_func("/overview/unnamed", test_few_and_many_unnamed_stacks_agree);
    return g_test_run();
}
