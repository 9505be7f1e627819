#include <zstd.h>

#include "recording/save.h"

enum {
    /* Harder squeezing pays on a short save, where every file is compared in kilobytes. */
    SHORT_SAVE = 256 * 1024,
    SHORT_LEVEL = 6,
    LONG_LEVEL = 3,
};

struct save *save_new(void)
{
    struct save *save = g_new(struct save, 1);
    *save = (struct save){.content = g_string_new(NULL), .long_columns = g_ptr_array_new()};
    return save;
}

void save_free(struct save *save)
{
    g_string_free(save->content, TRUE);
    g_ptr_array_unref(save->long_columns);
    g_free(save);
}

static void put_unsigned(GString *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(out, (char)(value | 0x80));
    g_string_append_c(out, (char)value);
}

static void put_signed(GString *out, uint64_t value)
{
    put_unsigned(out, (value << 1) ^ -(value >> 63));
}

static void put_text(GString *out, const char *text)
{
    g_string_append(out, text ?: "");
    g_string_append_c(out, '\0');
}

static void put_texts(struct save *save, GString *out, char **texts)
{
    size_t count = texts ? g_strv_length(texts) : 0;
    put_unsigned(out, count);
    for (size_t i = 0; i < count; i++)
        put_text(out, texts[i]);
    save->entry_count += count;
}

static void put_column(struct save *save, GString *out, const struct column *column)
{
    put_unsigned(out, column->count);
    if (!column->count)
        return;
    size_t size;
    const char *bytes = g_bytes_get_data(column->packed, &size);
    if (size >= SAVE_LONG_COLUMN) {
        put_unsigned(out, 0);
        put_unsigned(out, save->long_columns->len);
        g_ptr_array_add(save->long_columns, column->packed);
    } else {
        put_unsigned(out, size);
        g_string_append_len(out, bytes, (gssize)size);
    }
}

static void put_entries(struct save *save, GString *out, const struct layout *layout,
                        struct entries entries, size_t first_index);

static void put_values(struct save *save, GString *out, const struct field *field, size_t stride,
                       struct entries entries, size_t first_index)
{
    uint64_t previous = 0;
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.first + i * stride;
        const void *member = entry + field->offset;
        uint64_t value = field->type <= FIELD_EARLIER ? field_integer(field, entry) : 0;
        switch (field->type) {
        case FIELD_INTEGER:
            put_signed(out, value);
            break;
        case FIELD_STEP:
            put_signed(out, value - previous);
            previous = value;
            break;
        case FIELD_EARLIER:
            put_unsigned(out, value ? first_index + i - value : 0);
            break;
        case FIELD_TEXT:
            put_text(out, *(char *const *)member);
            break;
        case FIELD_TEXTS:
            put_texts(save, out, *(char **const *)member);
            break;
        case FIELD_COLUMN:
            put_column(save, out, member);
            break;
        case FIELD_ENTRIES: {
            const GArray *inner = *(GArray *const *)member;
            put_entries(save, out, field->layout, (struct entries){inner->data, inner->len}, 0);
            break;
        }
        }
    }
}

static bool is_all_zeros(const GString *bytes)
{
    return !bytes->str[0] && memcmp(bytes->str, bytes->str + 1, bytes->len) == 0;
}

static void put_entries(struct save *save, GString *out, const struct layout *layout,
                        struct entries entries, size_t first_index)
{
    g_autoptr(GString) values = g_string_new(NULL);
    put_unsigned(out, entries.count);
    save->entry_count += entries.count;
    for (const struct field *field = layout->fields; field->id; field++) {
        put_values(save, g_string_truncate(values, 0), field, layout->size, entries, first_index);
        if (is_all_zeros(values))
            continue;
        put_unsigned(out, field->id);
        put_unsigned(out, values->len);
        g_string_append_len(out, values->str, (gssize)values->len);
    }
    put_unsigned(out, 0);
}

void save_add_batch(struct save *save, const struct recording *recording, enum list_id id,
                    size_t first, size_t count)
{
    const struct layout *layout = &lists[id].layout;
    struct entries batch = {list_entries(recording, id).first + first * layout->size, count};
    put_unsigned(save->content, id);
    put_unsigned(save->content, first);
    put_entries(save, save->content, layout, batch, first);
}

GBytes *save_compress(const struct save *save, GBytes *history)
{
    const GString *content = save->content;
    size_t least = (content->len + save->entry_count * SAVE_ENTRY_WEIGHT) / SAVE_MOST_EXPANSION + 1;
    size_t room = MAX(ZSTD_compressBound(content->len), least);
    char *chunk = g_malloc(room);

    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel,
                           content->len < SHORT_SAVE ? SHORT_LEVEL : LONG_LEVEL);
    ZSTD_CCtx_refPrefix(zstd, g_bytes_get_data(history, NULL), g_bytes_get_size(history));
    size_t size = ZSTD_compress2(zstd, chunk, room, content->str, content->len);
    ZSTD_freeCCtx(zstd);
    if (ZSTD_isError(size))
        g_error("zstd: %s", ZSTD_getErrorName(size));

    if (size < least)
        memset(chunk + size, 0, least - size);
    return g_bytes_new_take(chunk, MAX(size, least));
}

GBytes *save_history(const void *content, size_t size)
{
    size_t kept = MIN(size, SAVE_HISTORY);
    return g_bytes_new((const char *)content + size - kept, kept);
}
