/* Processes, interpreters, sizes, storage and hostile events. */
#include <elf.h>

#include "classifier_run.h"
#include "recording/file.h"

static const struct image *image_at(const struct run *run, size_t index)
{
    g_assert_cmpuint(index, <, run->recording->images->len);
    return &g_array_index(run->recording->images, struct image, index);
}

static void execute(struct run *run, int pid, int64_t time, char *path, const char *executable)
{
    classifier_exec(run->classifier,
                    &(struct file_exec){pid, time, run_name(run, path, true), executable,
                                        (char *[]){path, "word", NULL}, run->folder});
}

static void write_32_bit_program(const char *path)
{
    struct program {
        Elf32_Ehdr header;
        Elf32_Phdr segment;
        char loader[8];
    } program = {
        {.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
         .e_version = EV_CURRENT,
         .e_phoff = offsetof(struct program, segment),
         .e_phentsize = sizeof(Elf32_Phdr),
         .e_phnum = 1},
        {.p_type = PT_INTERP, .p_offset = offsetof(struct program, loader), .p_filesz = 8},
        "ld.so",
    };
    g_assert_true(g_file_set_contents(path, (char *)&program, sizeof program, NULL));
}

static void test_interpreters(void)
{
    for (enum file_system system = FILE_SYSTEM_ABSENT; system <= FILE_SYSTEM_LIVE; system++) {
        OWNED(run)
        run = run_new(system, "echo '#! link -x' >outer; printf '#!elf' >script; "
                              "ln -s script link; echo x >ld.so; echo '#!loop' >loop");
        write_32_bit_program("elf");
        execute(run, 1, 0, "outer", NULL);
        execute(run, 1, 0, "loop", NULL);
        run_finish(run);
        assert_profiles(run, NULL,
                        system == FILE_SYSTEM_ABSENT
                            ? "inputs loop outer; executed loop outer"
                            : "inputs elf ld.so link loop outer script; executed loop outer");
    }
}

static void test_rewritten_script(void)
{
    OWNED(run) run = run_new(FILE_SYSTEM_LIVE, "echo '#!a' >s; touch a b");
    execute(run, 1, 0, "s", NULL);
    run_steps(run, "write s");
    g_assert_cmpint(system("echo '#!b' >s"), ==, 0);
    execute(run, 1, 0, "s", NULL);
    run_finish(run);
    assert_profiles(run, NULL, "inputs a b s; outputs s; executed s");
}

static void test_script_that_is_gone(void)
{
    OWNED(run) run = run_new(FILE_SYSTEM_LIVE, "touch shell; ln -s shell link");
    g_autofree char *shell = g_build_filename(run->folder, "shell", NULL);
    classifier_exec(run->classifier,
                    &(struct file_exec){.pid = 1,
                                        .path = {.base = run->folder, .path = "./s"},
                                        .executable = shell,
                                        .arguments = (char *[]){"link", "-e", "./s", NULL}});
    run_finish(run);
    assert_profiles(run, NULL, "inputs link s shell; executed s");
}

static void test_process_tree(void)
{
    OWNED(run) run = run_new(FILE_SYSTEM_LIVE, "touch make cc a");
    classifier_fork(run->classifier, 0, 1, 0, "/first");
    execute(run, 1, 5, "./make", NULL);
    classifier_fork(run->classifier, 1, 2, 10, "/second");
    execute(run, 2, 20, "cc", NULL);
    run->pid = 2;
    run_steps(run, "read a; write a");
    classifier_exit(run->classifier, 2, 30, 3 << 8);
    classifier_doubt(run->classifier, 2, "why");
    classifier_fork(run->classifier, 1, 2, 40, NULL);
    run_steps(run, "read a; read b");
    run_finish(run);

    g_assert_cmpuint(run->recording->images->len, ==, 4);
    g_assert_cmpstr(image_at(run, 0)->name, ==, "make");
    g_assert_cmpint(image_at(run, 0)->ended, ==, 1000);
    g_assert_cmpint(image_at(run, 0)->ending, ==, ENDING_UNKNOWN);
    g_assert_cmpstr(image_at(run, 1)->executable, ==, image_at(run, 0)->executable);
    g_assert_cmpstr(image_at(run, 1)->directory, ==, "/second");
    g_assert_cmpint(image_at(run, 1)->ending, ==, ENDING_EXEC);
    g_assert_cmpint(image_at(run, 2)->parent_pid, ==, 1);
    g_assert_cmpuint(image_at(run, 2)->exec_number, ==, 1);
    g_assert_cmpstr(image_at(run, 2)->arguments[1], ==, "word");
    g_assert_cmpint(image_at(run, 2)->wait_status, ==, 3 << 8);
    g_assert_cmpuint(g_array_index(run->recording->notes, struct note, 0).image, ==, 2);
    assert_profiles(run, (bool[4]){[2] = true}, "inputs a cc; outputs a; executed cc");
    assert_profiles(run, (bool[4]){[3] = true}, "missing b");
}

static void test_sizes(void)
{
    for (enum file_system system = FILE_SYSTEM_ABSENT; system <= FILE_SYSTEM_LIVE; system++) {
        OWNED(run) run = run_new(system, "echo 123456 | tee a b >c; ln -s c l");
        run_steps(run, "read a; read b; write b; write t; mv t u; readlink l");
        run_finish(run);
        bool has_sizes = system != FILE_SYSTEM_ABSENT;
        g_assert_cmpint(run_facts(run, "a")->old_size, ==, has_sizes ? 7 : METRIC_UNKNOWN);
        g_assert_cmpint(run_facts(run, "b")->size, ==, has_sizes ? 3 : METRIC_UNKNOWN);
        g_assert_cmpint(run_facts(run, "t")->size, ==, has_sizes ? 3 : METRIC_UNKNOWN);
        g_assert_cmpint(run_facts(run, "b")->old_size, ==,
                        system == FILE_SYSTEM_LIVE ? 7 : METRIC_UNKNOWN);
        g_assert_cmpstr(frames_string(&run->recording->frames, run_facts(run, "l")->target), ==,
                        has_sizes ? "c" : "");
    }
}

static void test_read_in_full(void)
{
    OWNED(run)
    run = run_new(FILE_SYSTEM_LIVE, "mkdir -p all/s all/e/e some deep/s; "
                                    "touch all/x all/s/x some/x some/y deep/x deep/s/x");
    run_steps(run, "read all/x; read all/s/x; write all/new; read some/x; read deep/x");
    run_finish(run);
    g_assert_true(run_facts(run, "all")->flags & PATH_READ_IN_FULL);
    g_assert_true(run_facts(run, "all/s")->flags & PATH_READ_IN_FULL);
    g_assert_false(run_facts(run, "some")->flags & PATH_READ_IN_FULL);
    g_assert_false(run_facts(run, "deep")->flags & PATH_READ_IN_FULL);
    g_assert_false(run_facts(run, "/")->flags & PATH_READ_IN_FULL);
}

static void test_stored(void)
{
    OWNED(run) run = run_new(FILE_SYSTEM_LIVE, "touch a");
    classifier_fork(run->classifier, 0, 1, 0, "/first");
    run_steps(run, "read a; write \xff\n; read c");
    run_finish(run);
    OWNED(recording_writer) writer = recording_writer_open("files.lens", NULL);
    g_assert_true(recording_writer_finish(writer, run->recording, NULL));
    OWNED(recording) copy = recording_read("files.lens", NULL);
    path_table_free(run->table);
    run->table = path_table_new(copy, NULL);
    assert_profiles(run, (bool[]){true}, "inputs a; outputs \xff\n; missing c");
    g_assert_cmpstr(g_array_index(copy->images, struct image, 0).directory, ==, "/first");

    g_autoptr(GError) error = NULL;
    g_array_set_size(copy->images, 0);
    g_assert_null(path_table_new(copy, &error));
    g_assert_cmpstr(error->message, ==, "access 1 is damaged: it has no image");
}

static void add_read(struct run *run, int pid, const char *base, const char *path)
{
    classifier_add(run->classifier, &(struct file_event){.pid = pid,
                                                         .flags = FILE_READS,
                                                         .path = {.base = base, .path = path}});
}

static void test_repeats_count_once(void)
{
    OWNED(run) run = run_new(FILE_SYSTEM_ABSENT, "");
    for (int i = 0; i < 300000; i++)
        add_read(run, 1 + i % 3, "/C:/a", i % 2 ? "x" : "./y");
    run_finish(run);
    assert_profiles(run, NULL, "inputs /C:/a/x /C:/a/y");
    g_assert_cmpuint(run->table->access_count, ==, 6);
}

static void test_paths_without_a_place(void)
{
    OWNED(run) run = run_new(FILE_SYSTEM_ABSENT, "");
    g_autoptr(GString) deep = g_string_new(NULL);
    for (int i = 0; i < 100000; i++)
        g_string_append(deep, "/d");
    add_read(run, 1, NULL, deep->str);
    add_read(run, 1, "pipe:[5]", "");
    add_read(run, 1, NULL, "x");
    run_finish(run);
    g_assert_cmpuint(run->table->access_count, ==, 2);
    g_assert_true(path_is_in(run_facts(run, "/[unknown directory]/x"), FILES_INPUTS));
    g_assert_cmpuint(run->recording->notes->len, ==, 2);
}

/* A log can claim what no kernel would do. The result still has to be a sound recording. */
static void test_impossible_events(void)
{
    static const char *const names[] = {"",   "/",   "..",  "a",     "b",      "a/a",
                                        "a/", "a/b", "b/a", "a/b/a", "b/../a", NULL};
    static const int errors[] = {0, 0, 0, 0, 0, ENOENT, ENOTDIR, EEXIST};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    OWNED(run) run = run_new(FILE_SYSTEM_ABSENT, "");
    for (int i = 0; i < 20000; i++) {
        g_autofree char *base = g_strdup_printf("/top/%d", i / 100);
        struct file_event event = {.pid = g_rand_int_range(random, 0, 4)};
        event.action = g_rand_int_range(random, 0, FILE_ACTION_COUNT);
        event.flags = g_rand_int_range(random, 0, 256);
        event.error = errors[g_rand_int(random) % G_N_ELEMENTS(errors)];
        event.path = event.other = (struct file_name){.base = base};
        event.path.path = names[g_rand_int(random) % G_N_ELEMENTS(names)];
        event.other.path = names[g_rand_int(random) % G_N_ELEMENTS(names)];
        classifier_add(run->classifier, &event);
    }
    run_finish(run);
    g_assert_cmpuint(run->table->access_count, >, 1000);
    for (size_t i = 0; i < run->table->access_count; i++) {
        const struct path_facts *facts = &run->table->facts[run->table->accesses[i].node];
        g_assert_cmpuint(facts->profiles, !=, 0);
        g_assert_false(path_is_in(facts, FILES_OUTPUTS) && path_is_in(facts, FILES_SCRATCH));
        g_assert_false(path_is_in(facts, FILES_INPUTS) && path_is_in(facts, FILES_PROBED));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/classifier/interpreters", test_interpreters);
    g_test_add_func("/classifier/rewritten-script", test_rewritten_script);
    g_test_add_func("/classifier/script-that-is-gone", test_script_that_is_gone);
    g_test_add_func("/classifier/process-tree", test_process_tree);
    g_test_add_func("/classifier/sizes", test_sizes);
    g_test_add_func("/classifier/read-in-full", test_read_in_full);
    g_test_add_func("/classifier/stored", test_stored);
    g_test_add_func("/classifier/repeats-count-once", test_repeats_count_once);
    g_test_add_func("/classifier/paths-without-a-place", test_paths_without_a_place);
    g_test_add_func("/classifier/impossible-events", test_impossible_events);
    return g_test_run();
}
