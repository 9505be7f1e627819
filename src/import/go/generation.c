#include "import/go/generation.h"

#include "import/go/formats.h"
#include "import/go/wire.h"

enum {
    LONGEST_VARINT = 10,
    LONGEST_HEADER = 2 + 4 * LONGEST_VARINT,
};

static const char cut_short[] = "is cut short", damaged[] = "is damaged";

struct batch_header {
    uint64_t type, generation, thread, ticks, size;
    size_t length;
    bool is_valid, is_cut;
    bool is_padded; /* the runtime gives every size ten bytes, which marks a header among damage */
};

void generation_init(struct generation *generation, struct input *input,
                     struct go_accounting *accounting)
{
    *generation = (struct generation){.input = input,
                                      .accounting = accounting,
                                      .offset = GO_HEADER_SIZE,
                                      .bytes = g_string_new(NULL),
                                      .batches = g_array_new(FALSE, FALSE, sizeof(struct batch))};
}

void generation_clear(struct generation *generation)
{
    g_string_free(generation->bytes, TRUE);
    g_array_unref(generation->batches);
}

void generation_damage(struct generation *generation, uint64_t offset, const char *cause)
{
    generation->is_damaged = true;
    go_damage(generation->accounting, offset, cause);
}

void generation_damage_in(struct generation *generation, const struct batch *batch,
                          const uint8_t *at)
{
    uint64_t within = (uint64_t)(at - batch_cursor(generation, batch).at);
    generation_damage(generation, batch->offset + within, damaged);
}

void generation_lacks(struct generation *generation)
{
    bool is_last = !span_length(input_peek(generation->input, 1)) && !generation->is_closed;
    generation_damage(generation, generation->offset,
                      is_last ? cut_short : "lacks part of the generation that ends");
}

static void skip(struct generation *generation, size_t size)
{
    input_skip(generation->input, size);
    generation->offset += size;
}

/* At the end of the input, the type is 0 and the header is cut. */
static struct batch_header peek_header(struct generation *generation)
{
    struct span bytes = input_peek(generation->input, LONGEST_HEADER);
    struct cursor cursor = cursor_over(bytes.at, span_length(bytes));
    struct batch_header header = {.type = cursor_unsigned(&cursor, 1), .is_cut = cursor.failed};
    if (header.type == WIRE_EXPERIMENTAL_BATCH)
        cursor_take(&cursor, 1);
    else if (header.type != WIRE_BATCH)
        return header;
    header.generation = cursor_uleb(&cursor);
    header.thread = cursor_uleb(&cursor);
    header.ticks = cursor_uleb(&cursor);
    const uint8_t *size_start = cursor.at;
    header.size = cursor_uleb(&cursor);
    header.is_padded = cursor.at - size_start == LONGEST_VARINT;
    header.length = (size_t)((const char *)cursor.at - bytes.at);
    header.is_cut = cursor.failed && span_length(bytes) < LONGEST_HEADER;
    header.is_valid = !cursor.failed && header.generation && header.size <= WIRE_LARGEST_BATCH;
    return header;
}

static void skip_damage(struct generation *generation, struct batch_header header)
{
    size_t left = span_length(input_peek(generation->input, LONGEST_HEADER));
    generation_damage(generation, generation->offset + (header.is_cut ? left : 0),
                      header.is_cut ? cut_short : damaged);
    do {
        skip(generation, 1);
        header = peek_header(generation);
    } while (!(header.is_valid && header.is_padded) && (header.type || !header.is_cut));
}

static void take_batch(struct generation *generation, const struct batch_header *header)
{
    skip(generation, header->length);
    struct span bytes = input_peek(generation->input, header->size);
    struct batch batch = {header->thread, header->ticks, generation->offset, generation->bytes->len,
                          span_length(bytes)};
    if (batch.size && header->type == WIRE_BATCH) {
        g_string_append_len(generation->bytes, bytes.at, (gssize)batch.size);
        g_array_append_val(generation->batches, batch);
    }
    skip(generation, batch.size);
    if (batch.size < header->size)
        generation_damage(generation, generation->offset, cut_short);
}

bool generation_read(struct generation *generation)
{
    g_string_truncate(generation->bytes, 0);
    g_array_set_size(generation->batches, 0);
    generation->is_closed = generation->is_damaged = false;
    while (!generation->is_closed && span_length(input_peek(generation->input, 1))) {
        struct batch_header header = peek_header(generation);
        if (header.type == WIRE_END_OF_GENERATION) {
            skip(generation, 1);
            generation->is_closed = generation->batches->len > 0;
        } else if (!header.is_valid) {
            skip_damage(generation, header);
        } else if (header.generation == generation->number || !generation->batches->len) {
            if (generation->number && header.generation - generation->number > 1)
                generation_damage(generation, generation->offset, "lacks a generation");
            generation->number = header.generation;
            take_batch(generation, &header);
        } else {
            break;
        }
    }
    return generation->batches->len > 0;
}
