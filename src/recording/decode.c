#include <zstd.h>

#include "base/cursor.h"
#include "recording/save.h"

/* Failure is sticky, as in a cursor: entries are always left whole, so that they can be freed. */
struct decoder {
    GPtrArray *long_columns;
    size_t entries_allowed;
    bool failed;
};

static uint64_t get_signed(struct cursor *in)
{
    uint64_t bits = cursor_uleb(in);
    return (bits >> 1) ^ -(bits & 1);
}

static size_t get_count(struct decoder *decoder, struct cursor *in)
{
    uint64_t count = cursor_uleb(in);
    if (count > decoder->entries_allowed) {
        decoder->failed = true;
        return 0;
    }
    decoder->entries_allowed -= count;
    return count;
}

static void set_integer(const struct field *field, void *member, uint64_t value)
{
    if (field->size == sizeof(uint32_t))
        *(uint32_t *)member = (uint32_t)value;
    else
        *(uint64_t *)member = value;
}

static void get_text(struct cursor *in, const struct field *field, char **member)
{
    const char *text = cursor_string(in);
    g_free(*member);
    *member = *text || !field->optional ? g_strdup(text) : NULL;
}

static void get_texts(struct decoder *decoder, struct cursor *in, const struct field *field,
                      char ***member)
{
    size_t count = get_count(decoder, in);
    g_strfreev(*member);
    *member = count || !field->optional ? g_new0(char *, count + 1) : NULL;
    for (size_t i = 0; i < count; i++)
        (*member)[i] = g_strdup(cursor_string(in));
}

static void get_column(struct decoder *decoder, struct cursor *in, struct column *column)
{
    column_clear(column);
    uint64_t count = cursor_uleb(in);
    if (!count)
        return;
    uint64_t size = cursor_uleb(in);
    if (size) {
        const uint8_t *bytes = cursor_take(in, size);
        column->packed = bytes ? g_bytes_new(bytes, size) : NULL;
    } else {
        uint64_t index = cursor_uleb(in);
        if (decoder->long_columns && index < decoder->long_columns->len)
            column->packed = g_steal_pointer(&decoder->long_columns->pdata[index]);
    }
    if (column->packed && count < UINT32_MAX)
        column->count = count;
    else
        decoder->failed = true;
}

static void get_array(struct decoder *decoder, struct cursor *in, const struct layout *layout,
                      GArray *array, size_t first);

static void get_values(struct decoder *decoder, struct cursor *in, const struct field *field,
                       size_t stride, struct entries entries, size_t first_index)
{
    uint64_t value = 0;
    for (size_t i = 0; i < entries.count; i++) {
        void *member = entries.first + i * stride + field->offset;
        switch (field->type) {
        case FIELD_INTEGER:
            set_integer(field, member, get_signed(in));
            break;
        case FIELD_STEP:
            value += get_signed(in);
            set_integer(field, member, value);
            break;
        case FIELD_EARLIER:
            value = cursor_uleb(in);
            decoder->failed |= value > first_index + i;
            set_integer(field, member, value ? first_index + i - value : 0);
            break;
        case FIELD_TEXT:
            get_text(in, field, member);
            break;
        case FIELD_TEXTS:
            get_texts(decoder, in, field, member);
            break;
        case FIELD_COLUMN:
            get_column(decoder, in, member);
            break;
        case FIELD_ENTRIES:
            get_array(decoder, in, field->layout, *(GArray **)member, 0);
            break;
        }
    }
}

/* Steps over fields from `id` up to `wanted`, which a later release added. Returns the next id. */
static uint64_t skip_fields(struct cursor *in, uint64_t id, uint64_t wanted)
{
    for (; id && id < wanted; id = cursor_uleb(in))
        cursor_take(in, cursor_uleb(in));
    return id;
}

/* A field that is absent is read from an empty cursor, which yields zeros. */
static void get_fields(struct decoder *decoder, struct cursor *in, const struct layout *layout,
                       struct entries entries, size_t first_index)
{
    uint64_t id = cursor_uleb(in);
    for (const struct field *field = layout->fields; field->id; field++) {
        id = skip_fields(in, id, field->id);
        bool is_present = id == field->id;
        struct cursor values = cursor_slice(in, is_present ? cursor_uleb(in) : 0);
        get_values(decoder, &values, field, layout->size, entries, first_index);
        if (is_present) {
            decoder->failed |= values.failed || cursor_left(&values);
            id = cursor_uleb(in);
        }
    }
    skip_fields(in, id, UINT64_MAX);
}

static void get_array(struct decoder *decoder, struct cursor *in, const struct layout *layout,
                      GArray *array, size_t first)
{
    size_t count = get_count(decoder, in), old_length = array->len;
    if (first + count > old_length)
        g_array_set_size(array, first + count);
    for (size_t i = old_length; i < array->len; i++) {
        void *entry = memset(array->data + i * layout->size, 0, layout->size);
        if (layout->init)
            layout->init(entry);
    }
    struct entries entries = {count ? array->data + first * layout->size : NULL, count};
    get_fields(decoder, in, layout, entries, first);
}

static void get_strings(struct decoder *decoder, struct cursor *in, struct frames *frames)
{
    g_autoptr(GArray) batch = g_array_new(FALSE, FALSE, sizeof(char *));
    get_array(decoder, in, &lists[LIST_STRINGS].layout, batch, 0);
    for (size_t i = 0; i < batch->len; i++) {
        g_autofree char *text = g_array_index(batch, char *, i);
        frames_append_string(frames, text, strlen(text));
    }
}

static void get_batch(struct decoder *decoder, struct cursor *in, struct recording *recording)
{
    uint64_t id = cursor_uleb(in), first = cursor_uleb(in);
    bool is_wanted =
        decoder->long_columns || id == LIST_HEADER || id == LIST_IMAGES || id == LIST_SNAPSHOTS;
    if (id == LIST_NONE || id >= LIST_COUNT || !is_wanted) {
        get_count(decoder, in);
        skip_fields(in, cursor_uleb(in), UINT64_MAX);
        return;
    }
    const struct list *list = &lists[id];
    struct entries entries = list_entries(recording, id);
    if (first > entries.count || first < (list->changes ? list->implied : entries.count)) {
        decoder->failed = true;
    } else if (id == LIST_HEADER) {
        decoder->failed |= get_count(decoder, in) != 1;
        get_fields(decoder, in, &list->layout, entries, 0);
    } else if (id == LIST_STRINGS) {
        get_strings(decoder, in, &recording->frames);
    } else {
        get_array(decoder, in, &list->layout, list_array(recording, id), first);
    }
}

/* NULL if the chunk is no zstd frame, or one that expands beyond `most`. */
static void *decompress(GBytes *chunk, GBytes *history, size_t most, size_t *size)
{
    size_t chunk_size;
    const void *frame = g_bytes_get_data(chunk, &chunk_size);
    size_t frame_size = ZSTD_findFrameCompressedSize(frame, chunk_size);
    if (ZSTD_isError(frame_size))
        return NULL;
    *size = ZSTD_getFrameContentSize(frame, frame_size);
    g_autofree void *content = *size <= most ? g_try_malloc(*size + 1) : NULL;
    if (!content)
        return NULL;
    ZSTD_DCtx *zstd = ZSTD_createDCtx();
    ZSTD_DCtx_refPrefix(zstd, g_bytes_get_data(history, NULL), g_bytes_get_size(history));
    size_t produced = ZSTD_decompressDCtx(zstd, content, *size, frame, frame_size);
    ZSTD_freeDCtx(zstd);
    return produced == *size ? g_steal_pointer(&content) : NULL;
}

bool save_apply(struct recording *recording, GBytes *chunk, GPtrArray *long_columns,
                GBytes **history)
{
    size_t size, most = g_bytes_get_size(chunk) * SAVE_MOST_EXPANSION;
    g_autofree void *content = decompress(chunk, *history, most, &size);
    if (!content)
        return false;
    g_bytes_unref(*history);
    *history = save_history(content, size);

    struct decoder decoder = {.long_columns = long_columns,
                              .entries_allowed = MIN((most - size) / SAVE_ENTRY_WEIGHT, INT32_MAX)};
    struct cursor in = cursor_over(content, size);
    while (cursor_left(&in) && !decoder.failed)
        get_batch(&decoder, &in, recording);
    return !decoder.failed && !in.failed;
}
