/* Short runs, each told to the classifier with all three kinds of file system. */
#include "classifier_run.h"

/* Older than the run by more than a tick of the clock that stamps files. */
#define AGED "; sleep 0.02"

static const struct example {
    const char *name, *preparation, *steps;
    const char *live;
    const char *later, *absent; /* where they can tell less than the one before */
} examples[] = {
    {"plain", "touch a b; mkdir d", "read a; stat b; stat a; read c; list d; stat d",
     .live = "inputs a; probed b; missing c; listed d"},
    {"made-moved-read", "", "write a; mv a b; read b", .live = "outputs b; scratch a"},
    {"new-directory-moved", "", "mkdir t; mkdir t/s; write t/s/x; mv t/ d/; read d/s/x",
     .live = "outputs d d/s d/s/x; scratch t t/s t/s/x"},
    {"old-file-moved", "touch a", "mv a b; read b", .live = "inputs a; outputs a b"},
    {"old-directory-moved", "mkdir -p a/s; touch a/s/x a/y", "mv a b; mv b c; read c/s/x",
     "inputs a/s/x; outputs a a/s a/s/x a/y c c/s c/s/x c/y; scratch b b/s b/s/x b/y",
     .absent = "inputs a/s/x; outputs a a/s a/s/x c c/s c/s/x; scratch b b/s b/s/x"},
    {"exchange", "touch a", "write b; swap a b; read a", .live = "outputs a b"},
    {"exchange-directories", "mkdir a b; touch a/x b/y", "swap a b; read a/y; stat b/x",
     .live = "inputs b/y; outputs a a/x a/y b b/x b/y"},
    {"replaced", "touch a", "write t; mv t a; read a", .live = "outputs a; scratch t"},
    {"read-then-rewrite", "touch a", "read a; write a", .live = "inputs a; outputs a"},
    {"rewrite-then-read", "touch a", "write a; read a", .live = "outputs a"},
    {"append-then-read", "touch a", "append a; read a", "inputs a; outputs a",
     .later = "outputs a"},
    {"removed", "touch a", "rm a; claim b; rm b", .live = "outputs a; scratch b"},
    {"emptied-and-removed", "touch a", "write a; rm a", "outputs a", .later = "scratch a"},
    {"seen-emptied-removed", "touch a", "stat a; write a; rm a", .live = "outputs a"},
    {"missing-then-made", "", "stat a; hold a; read a", .live = "outputs a; missing a"},
    {"journal", "", "hold a; rm a", .live = "scratch a"},
    {"held-unchanged", "touch a" AGED, "hold a", "inputs a", .later = "inputs a; outputs a"},
    {"hard-link-read", "touch a", "link a b; read b", .live = "inputs a; outputs b"},
    {"hard-link-written", "touch a", "link a b; write b; read a", .live = "outputs a b"},
    {"rename-to-own-link", "touch a", "link a b; mv a b", .live = "outputs b; probed a"},
    {"mode", "touch a", "chmod a; read a", .live = "inputs a; outputs a"},
    {"link-dot-dot", "mkdir -p d/e; touch d/x; ln -s d/e l", "read l/../x",
     "inputs d/x l; probed d/e", .absent = "inputs x; probed l"},
    {"chain-of-links", "mkdir -p usr/bin; touch usr/bin/t; ln -s t usr/bin/u; ln -s usr/bin bin",
     "stat bin/u", "inputs bin usr/bin/u; probed usr/bin/t", .absent = "probed bin/u"},
    {"dangling", "ln -s a l; ln -s b m", "read l; write m", "inputs l m; outputs b; missing a",
     .absent = "outputs m; missing l"},
    {"loop", "ln -s l l", "read l/x", "inputs l", .absent = "probed l/x"},
    {"new-link", "touch a", "stat l; symlink l a; read l",
     .live = "inputs a; outputs l; missing l"},
    {"link-turned", "mkdir a b; touch a/x b/x",
     "symlink l a; read l/x; symlink t b; mv t l; read l/x",
     .live = "inputs a/x b/x; outputs l; scratch t"},
    {"link-moved-in", "mkdir a; touch x; ln -s ../x a/l", "stat b/l; mv a b; read b/l",
     "inputs a/l x; outputs a a/l b b/l; missing b/l",
     .absent = "inputs a/l; outputs a a/l b b/l; missing b/l"},
    {"read-link", "touch a; ln -s b l", "readlink l; readlink a", .live = "inputs l; probed a"},
    {"not-a-directory", "touch a b", "read a/x; enter b", "probed b; missing a/x",
     .absent = "missing a/x b"},
    {"back-from-nowhere", "touch x", "read no/../x", "missing no", .absent = "missing x"},
    {"other-errors", "touch a; mkdir d", "claim a; write d", .live = "probed a d"},
    {"failed-renames", "touch a", "stat a; mv b c; mv a d/e", .live = "probed a; missing b d/e"},
    {"devices", "", "write /dev/null; append /dev/zero", .live = "probed /dev/null /dev/zero"},
    {"fifo", "mkfifo p", "hold p", "inputs p", .absent = "inputs p; outputs p"},
    {"opened-directory", "mkdir d e; touch e/x", "read d; read e; read e/x",
     "inputs e/x; probed d e", .absent = "inputs d e/x; probed e"},
    {"proc", "", "read /proc/self/status", .live = "inputs /proc/self/status"},
    {"no-interpreter", "echo '#!gone' >s; chmod +x s", "exec s; exec t", "inputs s; missing gone t",
     .absent = "missing s t"},
};

static void check(const struct example *example, enum file_system file_system, const char *expected)
{
    OWNED(run) run = run_new(file_system, example->preparation);
    run_steps(run, example->steps);
    run_finish(run);
    g_test_message("file system %d", file_system);
    assert_profiles(run, NULL, expected);
    g_assert_cmpuint(run->recording->notes->len, ==, 0);
}

static void test_example(const void *data)
{
    const struct example *example = data;
    const char *later = example->later ?: example->live;
    check(example, FILE_SYSTEM_LIVE, example->live);
    check(example, FILE_SYSTEM_LATER, later);
    check(example, FILE_SYSTEM_ABSENT, example->absent ?: later);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_autofree char *name = g_strconcat("/classifier/", examples[i].name, NULL);
        g_test_add_data_func(name, &examples[i], test_example);
    }
    return g_test_run();
}
