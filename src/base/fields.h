/* Text of the kind that smaps, status and meminfo share: one `Name:  value` on each line. It needs
 * libc alone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Text that need not end with a NUL. */
struct span {
    const char *at, *end;
};

static inline size_t span_length(struct span span)
{
    return (size_t)(span.end - span.at);
}

static inline bool span_is(struct span span, const char *text)
{
    return span_length(span) == strlen(text) && memcmp(span.at, text, span_length(span)) == 0;
}

/* Each takes something from the start of `text`, and says whether it was there. */
bool span_take_line(struct span *text, struct span *line);
bool span_take_word(struct span *text, struct span *word);
bool span_take_byte(struct span *text, char byte);
/* `base` is 10 or 16. A number that needs more than 64 bits is none. */
bool span_take_number(struct span *text, unsigned base, uint64_t *number);
/* The name and its colon, which leaves the value. */
bool span_take_field_name(struct span *line, struct span *name);

void span_skip_blanks(struct span *text);

/* Reads all of "12 kB" as bytes, or all of "12" as a count. `is_size` says which it was. */
bool span_read_amount(struct span value, int64_t *amount, bool *is_size);
