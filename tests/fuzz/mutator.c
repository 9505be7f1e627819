/* Beside libFuzzer's own mutations: numbers at the edges of their types, which it seldom hits. */
#include <inttypes.h>

#include "fuzz.h"

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

static uint64_t choose_number(GRand *random)
{
    static const unsigned bits[] = {0, 16, 24, 31, 32, 40, 53, 62, 63, 63, 63};
    uint64_t edge = UINT64_C(1) << bits[g_rand_int(random) % G_N_ELEMENTS(bits)];
    return g_rand_int(random) % 8 ? edge - g_rand_int(random) % 2 : -edge;
}

/* Sums overflow only with several large parts, so numbers that follow the same text change alike.
 */
static void replace_digits(GString *input, size_t at, uint64_t number, GRand *random)
{
    bool is_hexadecimal = g_rand_int(random) % 4 == 0;
    const char *digits = is_hexadecimal ? G_CSET_DIGITS "abcdef" : G_CSET_DIGITS;
    g_autofree char *text = g_strdup_printf(is_hexadecimal ? "%" PRIx64 : "%" PRIu64, number);
    at += strcspn(input->str + at, G_CSET_DIGITS);
    size_t lead_length = g_rand_int(random) % 6 + 1;
    lead_length = MIN(at, lead_length);
    g_autofree char *lead = g_strndup(input->str + at - lead_length, lead_length);
    for (unsigned left = 1 << g_rand_int(random) % 4; left; left--) {
        size_t length = strspn(input->str + at, digits);
        if (length)
            g_string_insert(g_string_erase(input, (gssize)at, (gssize)length), (gssize)at, text);
        const char *next = strstr(input->str + at, lead);
        if (!next)
            break;
        at = (size_t)(next - input->str) + strlen(lead);
    }
}

static void replace_words(GString *input, size_t at, uint64_t number, GRand *random)
{
    size_t stride = 8 << g_rand_int(random) % 4;
    for (unsigned left = 1 << g_rand_int(random) % 4; left && at < input->len; left--, at += stride)
        g_string_overwrite_len(input, at, (const char *)&number, sizeof number);
}

static void replace_varint(GString *input, size_t at, uint64_t number)
{
    struct cursor old = cursor_over(input->str + at, input->len - at);
    cursor_uleb(&old);
    g_autoptr(GString) new = g_string_new(NULL);
    fuzz_append_number(new, number);
    g_string_erase(input, (gssize)at, (const char *)old.at - input->str - (gssize)at);
    g_string_insert_len(input, (gssize)at, new->str, (gssize) new->len);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
    if (seed % 2 || !size)
        return LLVMFuzzerMutate(bytes, size, room);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) input = g_string_new_len((const char *)bytes, (gssize)size);
    size_t at = g_rand_int(random) % size;
    uint64_t number = choose_number(random);
    if (strlen(input->str + at) > MIN(64, size - at - 1))
        replace_digits(input, at, number, random);
    else if (g_rand_boolean(random))
        for (unsigned left = 1 << g_rand_int(random) % 3; left; left--)
            replace_varint(input, (at + g_rand_int(random) % 32) % input->len, number);
    else
        replace_words(input, at & ~(size_t)3, number, random);
    size = MIN(input->len, room);
    memcpy(bytes, input->str, size);
    return size;
}
