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

static void replace_digits(GString *input, size_t at, uint64_t number, bool is_hexadecimal)
{
    at += strcspn(input->str + at, G_CSET_DIGITS);
    size_t length =
        strspn(input->str + at, is_hexadecimal ? G_CSET_DIGITS "abcdef" : G_CSET_DIGITS);
    g_autofree char *text = g_strdup_printf(is_hexadecimal ? "%" PRIx64 : "%" PRIu64, number);
    g_string_insert(g_string_erase(input, (gssize)at, (gssize)length), (gssize)at, text);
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
    if (seed % 3 || !size)
        return LLVMFuzzerMutate(bytes, size, room);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) input = g_string_new_len((const char *)bytes, (gssize)size);
    size_t at = g_rand_int(random) % size;
    uint64_t number = choose_number(random);
    if (strlen(input->str + at) > MIN(64, size - at - 1))
        replace_digits(input, at, number, g_rand_int(random) % 4 == 0);
    else if (g_rand_boolean(random))
        replace_varint(input, at, number);
    else
        g_string_overwrite_len(input, at & ~(size_t)3, (const char *)&number, sizeof number);
    size = MIN(input->len, room);
    memcpy(bytes, input->str, size);
    return size;
}
