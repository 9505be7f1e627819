#include "import/json_reader.h"

#include <inttypes.h>
#include <jansson.h>

#include "base/error.h"
#include "import/scan.h"

enum {
    LONGEST_TOKEN = 64 << 10,
    WINDOW = 8 * LONGEST_TOKEN,
    DEEPEST = 64,
};

struct json_reader *json_reader_new(struct input *input)
{
    struct json_reader reader = {.input = input, .text = g_string_new(NULL)};
    return g_memdup2(&reader, sizeof reader);
}

void json_reader_free(struct json_reader *reader)
{
    g_string_free(reader->text, TRUE);
    g_free(reader);
}

uint64_t json_reader_offset(const struct json_reader *reader)
{
    return reader->offset + (uint64_t)(reader->rest.at - reader->start);
}

static void refill(struct json_reader *reader)
{
    reader->offset = json_reader_offset(reader);
    input_skip(reader->input, (size_t)(reader->rest.at - reader->start));
    reader->rest = input_peek(reader->input, WINDOW);
    reader->start = reader->rest.at;
    reader->has_all = span_length(reader->rest) < WINDOW;
}

/* The first byte of the next token, all of which is then in `rest`; 0 if there is none. */
static inline char peek(struct json_reader *reader)
{
    for (; !reader->expected; reader->rest.at++) {
        if (span_length(reader->rest) < LONGEST_TOKEN && !reader->has_all)
            refill(reader);
        if (!span_length(reader->rest))
            break;
        if (!g_ascii_isspace(*reader->rest.at))
            return *reader->rest.at;
    }
    return 0;
}

bool json_reader_refuse(struct json_reader *reader, const char *expected)
{
    if (!reader->expected) {
        reader->expected = expected;
        reader->is_cut = reader->has_all && !span_length(reader->rest);
    }
    return false;
}

static inline bool take(struct json_reader *reader, char byte)
{
    bool is_there = peek(reader) == byte;
    reader->rest.at += is_there;
    return is_there;
}

bool json_reader_enter(struct json_reader *reader, char bracket)
{
    reader->is_first = true;
    return take(reader, bracket) || json_reader_refuse(reader, bracket == '{' ? "'{'" : "'['");
}

static bool next(struct json_reader *reader, char closer)
{
    bool is_first = reader->is_first;
    reader->is_first = false;
    return !take(reader, closer) && !reader->expected &&
           (is_first || take(reader, ',') ||
            json_reader_refuse(reader, closer == '}' ? "',' or '}'" : "',' or ']'"));
}

bool json_reader_next_item(struct json_reader *reader)
{
    return next(reader, ']');
}

bool json_reader_next_key(struct json_reader *reader, struct span *key)
{
    if (!next(reader, '}'))
        return false;
    *key = json_reader_string(reader);
    return take(reader, ':') || json_reader_refuse(reader, "':'");
}

uint64_t json_reader_number(struct json_reader *reader)
{
    uint64_t number;
    /* One that ends the input may have lost digits. */
    if (peek(reader) && span_take_number(&reader->rest, 10, &number) && span_length(reader->rest))
        return number;
    return json_reader_refuse(reader, "a whole number from 0 to 2^64 - 1");
}

int64_t json_reader_size(struct json_reader *reader)
{
    uint64_t size = json_reader_number(reader);
    return size <= INT64_MAX ? (int64_t)size : json_reader_refuse(reader, "a size below 2^63");
}

bool json_reader_take_null(struct json_reader *reader)
{
    return peek(reader) == 'n' && scan_take(&reader->rest, "null");
}

static bool read_string(struct json_reader *reader)
{
    if (peek(reader) != '"')
        return json_reader_take_null(reader) || json_reader_refuse(reader, "a string");
    const char *start = reader->rest.at;
    size_t room = MIN(span_length(reader->rest), LONGEST_TOKEN), length = 1;
    bool has_escapes = false;
    for (; length < room && start[length] != '"'; length++)
        if (start[length] == '\\')
            has_escapes = ++length;
    if (length >= room) {
        reader->rest.at += room < LONGEST_TOKEN ? room : 0;
        return json_reader_refuse(reader, "a string of at most 64 KiB");
    }
    if (has_escapes) {
        json_auto_t *string = json_loadb(start, length + 1, JSON_DECODE_ANY, NULL);
        if (!string)
            return json_reader_refuse(reader, "a string with valid escapes");
        g_string_append(reader->text, json_string_value(string));
    } else {
        g_string_append_len(reader->text, start + 1, (gssize)length - 1);
    }
    reader->rest.at += length + 1;
    return true;
}

struct span json_reader_string(struct json_reader *reader)
{
    g_string_truncate(reader->text, 0);
    read_string(reader);
    return (struct span){reader->text->str, reader->text->str + reader->text->len};
}

static void skip_scalar(struct json_reader *reader)
{
    struct span *rest = &reader->rest;
    if (peek(reader) == '"') {
        json_reader_string(reader);
        return;
    }
    const char *start = rest->at;
    while (peek(reader) && (g_ascii_isalnum(*rest->at) || strchr("+-.", *rest->at)))
        rest->at++;
    if (rest->at == start)
        json_reader_refuse(reader, "a value");
}

void json_reader_skip(struct json_reader *reader)
{
    char opened[DEEPEST];
    size_t depth = 0;
    struct span key;
    do {
        char first = peek(reader);
        if (first != '{' && first != '[')
            skip_scalar(reader);
        else if (depth == DEEPEST)
            json_reader_refuse(reader, "nesting of at most 64 levels");
        else
            json_reader_enter(reader, opened[depth++] = first);
        while (depth && !(opened[depth - 1] == '{' ? json_reader_next_key(reader, &key)
                                                   : json_reader_next_item(reader)))
            depth--;
    } while (depth);
}

gboolean json_reader_finish(struct json_reader *reader, GError **error)
{
    if (peek(reader))
        json_reader_refuse(reader, "the end");
    return !reader->expected || reader->is_cut ||
           fail(error, ERROR_FAILED, "byte %" PRIu64 ": expected %s", json_reader_offset(reader),
                reader->expected);
}
