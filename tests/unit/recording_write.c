/* Runs in an empty current folder. */
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "recording_sample.h"

static size_t file_size(const char *path)
{
    struct stat status;
    g_assert_no_errno(stat(path, &status));
    return (size_t)status.st_size;
}

static size_t count_files(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    size_t count = 0;
    while (g_dir_read_name(listing))
        count++;
    return count;
}

static void save(struct recording_writer *writer, const struct recording *recording)
{
    g_autoptr(GError) error = NULL;
    recording_writer_save(writer, recording, &error);
    g_assert_no_error(error);
}

static void test_round_trip(void)
{
    static const size_t rows[] = {0, 1, 50, 300000};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        OWNED(recording) recording = sample_new(2, rows[i]);
        sample_write(recording, "trip.lens");
        assert_file_holds("trip.lens", recording);
    }
    OWNED(recording) empty = recording_new("heap");
    sample_write(empty, "empty.lens");
    assert_file_holds("empty.lens", empty);
    g_assert_cmpuint(file_size("empty.lens"), ==, 1024);
}

static void test_many_saves(void)
{
    g_assert_no_errno(mkdir("many", 0700));
    OWNED(recording) recording = sample_new(0, 0);
    OWNED(recording_writer) writer = recording_writer_open("many/build.lens", NULL);
    g_assert_cmpuint(count_files("many"), ==, 0);
    for (size_t i = 0; i < 2000; i++) {
        sample_add_image(recording, 10);
        ENTRY(recording, images, image, i / 2)->ended = (int64_t)i;
        save(writer, recording);
    }
    ENTRY(recording, images, image, 7)->name[0] = 'X';
    recording->wait_status = 9;
    g_assert_true(recording_writer_finish(writer, recording, NULL));
    assert_file_holds("many/build.lens", recording);
    g_assert_cmpuint(count_files("many"), ==, 1);
    g_assert_cmpuint(file_size("many/build.lens") / 2000, <, 600);
}

static void test_very_repetitive(void)
{
    OWNED(recording) recording = sample_new(0, 0);
    for (size_t i = 0; i < 200000; i++)
        frames_add(&recording->frames, (struct frame){0});
    sample_write(recording, "same.lens");
    assert_file_holds("same.lens", recording);
}

static void test_keeps_old_file(void)
{
    OWNED(recording) first = sample_new(1, 1);
    OWNED(recording) second = sample_new(2, 1);
    sample_write(first, "twice.lens");
    OWNED(recording_writer) writer = recording_writer_open("twice.lens", NULL);
    assert_file_holds("twice.lens", first);
    g_assert_true(recording_writer_finish(writer, second, NULL));
    assert_file_holds("twice.lens", second);
    assert_file_holds("twice.lens.old", first);
}

static void test_file_swapped_for_link(void)
{
    g_assert_true(g_file_set_contents("precious", "keep", -1, NULL));
    OWNED(recording) recording = sample_new(1, 1);
    OWNED(recording_writer) writer = recording_writer_open("swap.lens", NULL);
    save(writer, recording);
    g_assert_no_errno(symlink("precious", "swap.lens-journal"));
    sample_add_image(recording, 1);
    save(writer, recording);
    g_assert_no_errno(unlink("swap.lens"));
    g_assert_no_errno(symlink("precious", "swap.lens"));
    sample_add_image(recording, 1);
    g_assert_true(recording_writer_finish(writer, recording, NULL));
    assert_file_holds("swap.lens", recording);
    g_assert_cmpuint(file_size("precious"), ==, 4);
}

static void test_refused_places(void)
{
    g_assert_no_errno(mkdir("folder", 0700));
    g_assert_no_errno(mkdir("blocked.old", 0700));
    g_assert_no_errno(mkfifo("pipe", 0600));
    g_assert_no_errno(symlink("elsewhere", "link"));
    static const char *const cases[][2] = {
        {"folder", "cannot write folder: it is a directory"},
        {"folder/", "*: it names a directory"},
        {"blocked", "*/blocked.old is a directory"},
        {"pipe", "*: it is not a regular file"},
        {"pipe/x", "*: Not a directory"},
        {"link", "*: it is a symbolic link"},
        {"absent/x", "*: folder absent: No such file or directory"},
        {"", "*: the name is empty"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(recording_writer_open(cases[i][0], &error));
        g_assert_true(g_pattern_match_simple(cases[i][1], error->message));
    }
}

static void test_size_limit(void)
{
    OWNED(recording) recording = sample_new(1, 1);
    OWNED(recording_writer) writer = recording_writer_open("limit.lens", NULL);
    save(writer, recording);
    sample_add_image(recording, 100000);

    struct rlimit usual;
    g_autoptr(GError) error = NULL;
    g_assert_no_errno(getrlimit(RLIMIT_FSIZE, &usual));
    g_assert_no_errno(setrlimit(RLIMIT_FSIZE, &(struct rlimit){20000, usual.rlim_max}));
    recording_writer_save(writer, recording, &error);
    g_assert_no_errno(setrlimit(RLIMIT_FSIZE, &usual));
    g_assert_nonnull(strstr(error->message, "file size limit"));

    OWNED(recording) earlier = recording_read("limit.lens", NULL);
    g_assert_cmpuint(earlier->images->len, ==, 1);
    g_assert_true(recording_writer_finish(writer, recording, NULL));
    assert_file_holds("limit.lens", recording);
}

/* Tells `report` of each finished save. */
static G_NORETURN void save_forever(int report)
{
    struct recording *recording = sample_new(0, 0);
    struct recording_writer *writer = recording_writer_open("killed.lens", NULL);
    for (;;) {
        sample_add_image(recording, 300);
        save(writer, recording);
        g_assert_cmpint(write(report, "", 1), ==, 1);
    }
}

static void assert_saves_survive(size_t least, size_t most)
{
    g_autoptr(GError) error = NULL;
    OWNED(recording) found = recording_read("killed.lens", &error);
    g_assert_no_error(error);
    g_assert_cmpuint(found->images->len, >=, least);
    g_assert_cmpuint(found->images->len, <=, most);
    g_assert_cmpint(ENTRY(found, notes, note, found->notes->len - 1)->kind, ==, NOTE_INCOMPLETE);
    g_array_set_size(found->notes, found->notes->len - 1);
    OWNED(recording) expected = sample_new(found->images->len, 300);
    g_autofree char *found_text = describe(found), *expected_text = describe(expected);
    g_assert_cmpstr(found_text, ==, expected_text);
}

static void test_killed(void)
{
    for (int round = 0; round < 60; round++) {
        int report[2];
        g_assert_no_errno(pipe(report));
        pid_t child = fork();
        g_assert_cmpint(child, >=, 0);
        if (child == 0)
            save_forever(report[1]);
        close(report[1]);
        char byte;
        size_t saves = (size_t)read(report[0], &byte, 1);
        if (round == 0)
            assert_saves_survive(1, SIZE_MAX);
        g_usleep(g_test_rand_int_range(0, 5000));
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        while (read(report[0], &byte, 1) == 1)
            saves++;
        close(report[0]);
        assert_saves_survive(saves, saves + 1);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/write/round-trip", test_round_trip);
    g_test_add_func("/write/many-saves", test_many_saves);
    g_test_add_func("/write/very-repetitive", test_very_repetitive);
    g_test_add_func("/write/keeps-old-file", test_keeps_old_file);
    g_test_add_func("/write/file-swapped-for-link", test_file_swapped_for_link);
    g_test_add_func("/write/refused-places", test_refused_places);
    g_test_add_func("/write/size-limit", test_size_limit);
    g_test_add_func("/write/killed", test_killed);
    return g_test_run();
}
