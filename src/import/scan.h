/* Looking for fixed text in spans. Inline, so that the length of a literal costs nothing. */
#pragma once

#include <glib.h>

#include "base/fields.h"

static inline struct span scan_of(const char *text)
{
    return (struct span){text, text + strlen(text)};
}

static inline char *scan_copy(struct span text)
{
    return g_strndup(text.at, span_length(text));
}

static inline bool scan_starts(struct span text, const char *start)
{
    return span_length(text) >= strlen(start) && memcmp(text.at, start, strlen(start)) == 0;
}

static inline bool scan_take(struct span *text, const char *start)
{
    bool is_there = scan_starts(*text, start);
    text->at += is_there ? strlen(start) : 0;
    return is_there;
}

static inline bool scan_take_end(struct span *text, const char *end)
{
    size_t length = strlen(end);
    bool is_there = span_length(*text) >= length && memcmp(text->end - length, end, length) == 0;
    text->end -= is_there ? length : 0;
    return is_there;
}

/* NULL if it is not there. */
static inline const char *scan_find(struct span text, const char *part)
{
    return memmem(text.at, span_length(text), part, strlen(part));
}

/* Takes everything up to the end of the first `part`, if there is one. */
static inline bool scan_take_through(struct span *text, const char *part)
{
    const char *found = scan_find(*text, part);
    text->at = found ? found + strlen(part) : text->at;
    return found;
}

static inline void scan_trim_start(struct span *text)
{
    while (text->at < text->end && g_ascii_isspace(*text->at))
        text->at++;
}

static inline void scan_trim_end(struct span *text)
{
    while (text->end > text->at && g_ascii_isspace(text->end[-1]))
        text->end--;
}

/* Decimal, or hexadecimal after 0x. */
static inline bool scan_take_number(struct span *text, uint64_t *number)
{
    return span_take_number(text, scan_take(text, "0x") ? 16 : 10, number);
}

/* The same, for a pid, a descriptor or a status. */
static inline bool scan_take_int(struct span *text, int *number)
{
    uint64_t wide;
    if (!scan_take_number(text, &wide) || wide > INT32_MAX)
        return false;
    *number = (int)wide;
    return true;
}
