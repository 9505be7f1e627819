/*
 * Puts binary.h behind a pipe: `resolve PATH [BUILD_ID [ROOT]]`, where "" leaves an argument out.
 * Each line of input is "trim", "defines SYMBOL", or a batch of hexadecimal addresses, and gets one
 * line of JSON in reply.
 */
#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>

#include "symbols/binary.h"

static json_t *chain_of(const struct frames *frames, uint32_t index)
{
    json_t *chain = json_array();
    for (; index; index = frames_get(frames, index)->inlined_into) {
        const struct frame *frame = frames_get(frames, index);
        g_autofree char *name = g_utf8_make_valid(frames_string(frames, frame->name), -1);
        g_autofree char *file = g_utf8_make_valid(frames_string(frames, frame->file), -1);
        json_array_append_new(chain, json_pack("[ssIiIi]", name, file, (json_int_t)frame->line,
                                               frame->kind, (json_int_t)frame->address, index));
    }
    return chain;
}

static json_t *resolve(struct binary *binary, struct frames *frames, const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", 0);
    size_t count = g_strv_length(words);
    g_autofree uint64_t *addresses = g_new(uint64_t, count);
    g_autofree uint32_t *result = g_new(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        addresses[i] = g_ascii_strtoull(words[i], NULL, 16);
    binary_resolve(binary, addresses, count, frames, result);
    json_t *chains = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(chains, chain_of(frames, result[i]));
    return json_pack("{sosi}", "chains", chains, "detail", frames_module(frames, 1)->detail);
}

static json_t *answer(struct binary *binary, struct frames *frames, const char *line)
{
    if (g_str_has_prefix(line, "defines "))
        return json_boolean(binary_defines(binary, line + strlen("defines ")));
    if (!g_str_equal(line, "trim"))
        return resolve(binary, frames, line);
    binary_trim(binary);
    return json_null();
}

int main(int count, char **arguments)
{
    struct frames frames;
    frames_init(&frames);
    OWNED(binary)
    binary = binary_new(arguments[1], count > 2 ? arguments[2] : NULL, open(arguments[1], O_RDONLY),
                        count > 3 ? open(arguments[3], O_PATH) : -1);
    g_autofree char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stdin) > 0;) {
        json_t *reply = answer(binary, &frames, g_strchomp(line));
        json_dumpf(reply, stdout, JSON_ENCODE_ANY);
        json_decref(reply);
        putchar('\n');
        fflush(stdout);
    }
    frames_clear(&frames);
    return 0;
}
