#include "import/pprof_file.h"

#include "base/error.h"
#include "import/pprof.h"

enum {
    FIELD_SAMPLE_TYPE = 1,
    FIELD_SAMPLE = 2,
    FIELD_STRING = 6,
    FIELD_PERIOD_TYPE = 11,
    LAST_FIELD = 15,
    LONGEST_FIELD_HEAD = 20,
    LONGEST_FIELD = 16 << 20,
    /* Unpacked, the tables are about this many times as large. */
    TABLE_GROWTH = 16,
    FREE_MEMORY = 64 << 20,
    MEMORY_FOR_EACH_STORED_BYTE = 1024,
};

struct field {
    uint64_t number;
    size_t head_size, content_size;
    bool has_length;
};

/* Reads as far as the content. Every field of a profile is a varint or has a length. */
static bool read_field_head(struct span bytes, struct field *field)
{
    struct cursor cursor = cursor_over(bytes.at, span_length(bytes));
    uint64_t tag = cursor_uleb(&cursor), value = cursor_uleb(&cursor);
    bool has_length = (tag & 7) == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    *field = (struct field){tag >> 3, span_length(bytes) - cursor_left(&cursor),
                            has_length ? value : 0, has_length};
    return !cursor.failed && field->number && field->content_size <= LONGEST_FIELD &&
           (has_length || (tag & 7) == PROTOBUF_C_WIRE_TYPE_VARINT);
}

/* The format has no signature. But every profile has these, and text has none of them. */
static bool is_landmark(const struct field *field, uint8_t first_byte)
{
    if (field->number == FIELD_SAMPLE_TYPE || field->number == FIELD_PERIOD_TYPE)
        return field->content_size && field->content_size <= LONGEST_FIELD_HEAD &&
               first_byte == 0x08;
    if (field->number == FIELD_SAMPLE)
        return field->content_size && (first_byte == 0x08 || first_byte == 0x0a);
    return field->number == FIELD_STRING && field->has_length && !field->content_size;
}

bool import_pprof_recognise(struct span head)
{
    struct field field;
    while (read_field_head(head, &field) && field.number <= LAST_FIELD &&
           field.head_size + field.content_size < span_length(head)) {
        if (is_landmark(&field, (uint8_t)head.at[field.head_size]))
            return true;
        head.at += field.head_size + field.content_size;
    }
    return false;
}

static bool take_field(struct pprof_file *file, struct input *input, GByteArray *tables)
{
    struct field field;
    if (!read_field_head(input_peek(input, LONGEST_FIELD_HEAD), &field))
        return false;
    size_t size = field.head_size + field.content_size;
    struct span bytes = input_peek(input, size);
    if (span_length(bytes) < size)
        return false;
    g_byte_array_append(field.number == FIELD_SAMPLE ? file->samples : tables,
                        (const guint8 *)bytes.at, (guint)size);
    input_skip(input, size);
    file->size += size;
    return true;
}

struct pprof_file *pprof_file_read(struct input *input, GError **error)
{
    OWNED(pprof_file) file = g_new0(struct pprof_file, 1);
    file->samples = g_byte_array_sized_new(1);
    g_autoptr(GByteArray) tables = g_byte_array_new();
    while (take_field(file, input, tables)) {
        uint64_t allowed = FREE_MEMORY + MEMORY_FOR_EACH_STORED_BYTE * input_stored_size(input);
        if (file->size > INT32_MAX ||
            file->samples->len + (uint64_t)TABLE_GROWTH * tables->len > allowed) {
            fail(error, ERROR_FAILED, "the pprof profile unpacks to more than is believable");
            return NULL;
        }
    }
    file->is_cut = span_length(input_peek(input, 1)) > 0;
    file->untaken = cursor_over(file->samples->data, file->samples->len);
    file->tables = pprof__profile__unpack(NULL, tables->len, tables->data);
    if (file->tables)
        return g_steal_pointer(&file);
    fail(error, ERROR_FAILED, "the tables of the pprof profile are damaged");
    return NULL;
}

void pprof_file_free(struct pprof_file *file)
{
    pprof__profile__free_unpacked(file->tables, NULL);
    g_byte_array_unref(file->samples);
    g_free(file);
}

Pprof__Sample *pprof_file_take_sample(struct pprof_file *file)
{
    struct cursor *cursor = &file->untaken;
    struct field field;
    while (read_field_head((struct span){(const char *)cursor->at, (const char *)cursor->end},
                           &field)) {
        cursor_take(cursor, field.head_size);
        Pprof__Sample *sample = pprof__sample__unpack(NULL, field.content_size,
                                                      cursor_take(cursor, field.content_size));
        if (sample && sample->n_values == file->tables->n_sample_types)
            return sample;
        pprof__sample__free_unpacked(sample, NULL);
        file->mistakes++;
    }
    return NULL;
}

const char *pprof_file_string(struct pprof_file *file, int64_t index)
{
    if ((uint64_t)index < file->tables->n_strings)
        return file->tables->strings[index];
    file->mistakes += index != 0;
    return "";
}
