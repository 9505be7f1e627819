/*
 * Reads JSON as a stream, with integers of all 64 bits. After the first mistake every call gives
 * false or 0, so a parser reads on and checks once.
 */
#pragma once

#include "import/input.h"

struct json_reader {
    struct input *input;
    const char *start; /* of what was last peeked at */
    struct span rest;
    uint64_t offset; /* of `start` */
    bool has_all, is_first;
    GString *text;
    const char *expected; /* NULL until a mistake */
    bool is_cut;          /* the mistake is that the input ended */
};

struct json_reader *json_reader_new(struct input *input);
void json_reader_free(struct json_reader *reader);
DEFINE_OWNED(json_reader)

/* Takes the `{` or `[` that has to come next. */
bool json_reader_enter(struct json_reader *reader, char bracket);
/* Each is false at the end of the object or array, which it takes. */
bool json_reader_next_key(struct json_reader *reader, struct span *key);
bool json_reader_next_item(struct json_reader *reader);

uint64_t json_reader_number(struct json_reader *reader);
/* The same, for what has to fit an int64_t. */
int64_t json_reader_size(struct json_reader *reader);
/* A string or a key lasts until the next of either, and ends with a NUL. null is "". */
struct span json_reader_string(struct json_reader *reader);
/* Takes a null, if that is next. */
bool json_reader_take_null(struct json_reader *reader);
void json_reader_skip(struct json_reader *reader);

/* Makes it a mistake that `expected` is not here. Always false. */
bool json_reader_refuse(struct json_reader *reader, const char *expected);
/* Fails, with the offset, after any mistake but a cut, or if more follows. */
gboolean json_reader_finish(struct json_reader *reader, GError **error);
uint64_t json_reader_offset(const struct json_reader *reader);
