#include "machine/remote/link.h"

struct numbers {
    uint32_t *list;
    size_t count, wanted;
};

static bool take_numbers(void *context, const struct piece *piece)
{
    struct numbers *numbers = context;
    struct cursor bytes = piece->bytes;
    while (cursor_left(&bytes) && numbers->count < numbers->wanted)
        numbers->list[numbers->count++] = (uint32_t)cursor_uleb(&bytes);
    return !bytes.failed && !cursor_left(&bytes);
}

uint32_t *link_ask_numbers(struct link *link, enum agent_request request, const GByteArray *body,
                           size_t count)
{
    struct numbers numbers = {g_new(uint32_t, count + 1), 0, count};
    struct call call = {request, body, 11 * count + AGENT_LARGEST_PIECE, take_numbers, &numbers};
    if (link_call(link, &call) != 0 || numbers.count != count) {
        link_reject(link, "too few numbers");
        g_clear_pointer(&numbers.list, g_free);
    }
    return numbers.list;
}

void body_add_number(GByteArray *body, uint64_t number)
{
    uint8_t bytes[LONGEST_ULEB];
    g_byte_array_append(body, bytes, (guint)(uleb_write(bytes, number) - bytes));
}

void body_add_string(GByteArray *body, const char *text)
{
    g_byte_array_append(body, (const guint8 *)text, (guint)strlen(text) + 1);
}
