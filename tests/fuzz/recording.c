/*
 * Checksums and zstd would stop nearly every mutation of a .lens file. So the input of `recording`
 * is the content of one save, with plain varints in its columns, and is packed here.
 */
#include <zstd.h>

#include "agent.h"
#include "recording/file.h"
#include "recording/save.h"

typedef GBytes *converter(const void *bytes, size_t size);

static GBytes *pack(const void *bytes, size_t size)
{
    static ZSTD_CCtx *zstd;
    zstd = zstd ?: ZSTD_createCCtx();
    void *packed = g_malloc(ZSTD_compressBound(size));
    return g_bytes_new_take(
        packed, ZSTD_compressCCtx(zstd, packed, ZSTD_compressBound(size), bytes, size, 1));
}

/* A longer varint would not fit its field's length, so -64 and -63 stand for the extremes. */
static GBytes *widen_and_pack(const void *bytes, size_t size)
{
    g_autoptr(GString) wide = g_string_new(NULL);
    for (struct cursor in = cursor_over(bytes, size); cursor_left(&in);) {
        uint64_t bits = cursor_uleb(&in);
        fuzz_append_number(wide, bits == 0x7f   ? UINT64_MAX - 1
                                 : bits == 0x7d ? UINT64_MAX - 2
                                                : bits);
    }
    return pack(wide->str, wide->len);
}

static GBytes *unpack(const void *bytes, size_t size)
{
    char plain[SAVE_LONG_COLUMN - 1];
    size = ZSTD_decompress(plain, sizeof plain, bytes, size);
    return g_bytes_new(plain, ZSTD_isError(size) ? 0 : size);
}

static void convert_columns(const struct layout *layout, struct entries entries, converter *convert)
{
    for (const struct field *field = layout->fields; field->id; field++) {
        for (size_t i = 0; i < entries.count; i++) {
            void *member = entries.first + i * layout->size + field->offset;
            struct column *column = member;
            if (field->type == FIELD_ENTRIES) {
                const GArray *inner = *(GArray **)member;
                convert_columns(field->layout, (struct entries){inner->data, inner->len}, convert);
            } else if (field->type == FIELD_COLUMN && column->packed) {
                g_autoptr(GBytes) before = column->packed;
                column->packed = convert(g_bytes_get_data(before, NULL), g_bytes_get_size(before));
            }
        }
    }
}

static void convert_all(struct recording *recording, converter *convert)
{
    for (enum list_id id = LIST_HEADER; id < LIST_COUNT; id++)
        convert_columns(&lists[id].layout, list_entries(recording, id), convert);
}

void fuzz_recording(struct cursor input)
{
    g_autoptr(GBytes) chunk = pack(input.at, cursor_left(&input));
    g_autoptr(GBytes) history = g_bytes_new(NULL, 0);
    g_autoptr(GPtrArray) long_columns = g_ptr_array_new();
    OWNED(recording) recording = recording_new(NULL);
    if (!save_apply(recording, chunk, long_columns, &history) || !recording->recorder)
        return;
    convert_all(recording, widen_and_pack);
    recording->source = g_strdup("input");
    if (schema_check(recording, NULL))
        fuzz_show_one(g_steal_pointer(&recording));
}

static void add_seed(struct recording *recording)
{
    convert_all(recording, unpack);
    OWNED(save) save = save_new();
    for (enum list_id id = LIST_HEADER; id < LIST_COUNT; id++) {
        size_t count = list_entries(recording, id).count - lists[id].implied;
        if (count)
            save_add_batch(save, recording, id, lists[id].implied, count);
    }
    if (save->content->len <= SAVE_LONG_COLUMN)
        fuzz_add_seed(save->content);
}

/* The snapshot of a real process is too long for a seed. */
void seed_recording(char *const *samples)
{
    g_autoptr(GString) script = sample_script(false, true);
    OWNED(recording) snapshot = snapshot_of_script(cursor_over(script->str, script->len));
    add_seed(snapshot);
    for (; *samples; samples++) {
        OWNED(recording) recording = recording_read(*samples, NULL);
        if (recording)
            add_seed(recording);
    }
}

/* A whole file, and the journal of a writer that was killed. */
void fuzz_database(struct cursor input)
{
    const char *path = fuzz_write("input.lens", fuzz_take_part(&input));
    fuzz_write("input.lens-journal", input);
    g_autoptr(GError) error = NULL;
    OWNED(recording) outline = recording_read_outline(path, &(bool){false}, NULL);
    struct recording *recording = recording_read(path, &error);
    g_assert_true(!recording != !error);
    if (recording)
        fuzz_show_one(recording);
}
