/* Runs in an empty current folder. */
#include "recording/save.h"
#include "recording_sample.h"

static GBytes *write_in_three_saves(struct recording *recording)
{
    OWNED(recording_writer) writer = recording_writer_open("whole.lens", NULL);
    for (int i = 0; i < 2; i++) {
        g_assert_true(recording_writer_save(writer, recording, NULL));
        sample_add_image(recording, 20);
    }
    g_assert_true(recording_writer_finish(writer, recording, NULL));
    char *bytes;
    size_t size;
    g_assert_true(g_file_get_contents("whole.lens", &bytes, &size, NULL));
    return g_bytes_new_take(bytes, size);
}

/* NULL if the bytes open as a recording, which then has to be `expected`. */
static char *refusal(const void *bytes, size_t size, const struct recording *expected)
{
    unlink("bad.lens");
    g_assert_true(g_file_set_contents_full("bad.lens", bytes, (gssize)size, 0, 0600, NULL));
    g_autoptr(GError) error = NULL;
    OWNED(recording) found = recording_read("bad.lens", &error);
    if (found) {
        assert_file_holds("bad.lens", expected);
        return NULL;
    }
    g_assert_true(g_str_has_prefix(error->message, "bad.lens is "));
    g_assert_null(strchr(error->message, '\n'));
    return g_strdup(error->message);
}

static void test_every_cut(void)
{
    OWNED(recording) recording = sample_new(1, 20);
    g_autoptr(GBytes) file = write_in_three_saves(recording);
    for (size_t size = 1; size < g_bytes_get_size(file); size++) {
        g_autofree char *message = refusal(g_bytes_get_data(file, NULL), size, recording);
        g_assert_true(message && strstr(message, "is cut short"));
    }
}

/* Bytes that nothing reads, such as a page's free space, may change. No other may. */
static void test_every_flip(void)
{
    OWNED(recording) recording = sample_new(1, 20);
    size_t size, noticed = 0;
    g_autofree uint8_t *bytes = g_bytes_unref_to_data(write_in_three_saves(recording), &size);
    static const uint8_t masks[] = {0x01, 0xff};
    for (size_t at = 0; at < size; at++) {
        for (size_t i = 0; i < G_N_ELEMENTS(masks); i++) {
            bytes[at] ^= masks[i];
            g_autofree char *message = refusal(bytes, size, recording);
            noticed += message != NULL;
            bytes[at] ^= masks[i];
        }
    }
    g_assert_cmpuint(noticed, >, size / 2);
}

/* What a forger could do, who can compute checksums. The sanitizers are the main judge here. */
static void test_forged_saves(void)
{
    OWNED(recording) recording = sample_new(2, 5);
    OWNED(save) save = save_new();
    for (enum list_id id = LIST_HEADER; id < LIST_COUNT; id++)
        save_add_batch(save, recording, id, lists[id].implied,
                       list_entries(recording, id).count - lists[id].implied);
    g_autofree char *honest = g_memdup2(save->content->str, save->content->len);
    size_t refused = 0, rounds = 5000;
    for (size_t round = 0; round < rounds; round++) {
        memcpy(save->content->str, honest, save->content->len);
        for (size_t i = 0; i < round % 4; i++)
            save->content->str[g_test_rand_int_range(0, (int)save->content->len)] =
                (char)g_test_rand_int();
        g_autoptr(GBytes) history = g_bytes_new(NULL, 0);
        g_autoptr(GBytes) chunk = save_compress(save, history);
        OWNED(recording) forged = recording_new(NULL);
        if (save_apply(forged, chunk, save->long_columns, &history) && schema_check(forged, NULL))
            g_free(describe(forged));
        else
            refused++;
    }
    g_assert_cmpuint(refused, >, rounds / 10);
    g_assert_cmpuint(refused, <=, rounds * 3 / 4);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/read/every-cut", test_every_cut);
    g_test_add_func("/read/every-flip", test_every_flip);
    g_test_add_func("/read/forged-saves", test_forged_saves);
    return g_test_run();
}
