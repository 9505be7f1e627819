/*
 * A bounds-checked reader of little-endian bytes. It needs libc alone.
 *
 * A read past the end yields 0 and sets `failed`, and `at` stays where that happened. So a parser
 * reads a whole record and checks once.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *at, *end;
    bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    return (struct cursor){.at = bytes, .end = (const uint8_t *)bytes + size};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->failed = true;
    cursor->end = cursor->at;
}

/* Steps over `size` bytes and returns the first, or NULL. */
static inline const uint8_t *cursor_take(struct cursor *cursor, size_t size)
{
    if (cursor->failed || size > cursor_left(cursor)) {
        cursor_fail(cursor);
        return NULL;
    }
    cursor->at += size;
    return cursor->at - size;
}

/* Steps over `size` bytes and returns a cursor over them. */
static inline struct cursor cursor_slice(struct cursor *cursor, size_t size)
{
    const uint8_t *bytes = cursor_take(cursor, size);
    return bytes ? cursor_over(bytes, size) : *cursor;
}

/* `size` is 1 to 8. */
static inline uint64_t cursor_unsigned(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    const uint8_t *bytes = cursor_take(cursor, size);
    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

static inline int64_t cursor_signed(struct cursor *cursor, size_t size)
{
    unsigned unused = 64 - 8 * (unsigned)size;
    return (int64_t)(cursor_unsigned(cursor, size) << unused) >> unused;
}

/* Unsigned LEB128, which is also the varint of protobuf and Go. */
static inline uint64_t cursor_uleb(struct cursor *cursor)
{
    if (__builtin_expect(cursor_left(cursor) && *cursor->at < 0x80, 1))
        return *cursor->at++;
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor_left(cursor); shift += 7) {
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): bytes are left */
        uint8_t byte = *cursor->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_fail(cursor);
    return 0;
}

#define LONGEST_ULEB 10

/* Returns the byte after it. */
static inline uint8_t *uleb_write(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at = (uint8_t)value;
    return at + 1;
}

static inline int64_t cursor_sleb(struct cursor *cursor)
{
    const uint8_t *start = cursor->at;
    uint64_t value = cursor_uleb(cursor);
    size_t bits = 7 * (size_t)(cursor->at - start);
    if (bits == 0 || bits >= 64)
        return (int64_t)value;
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

/* A string that ends with NUL before the cursor does; else "". */
static inline const char *cursor_string(struct cursor *cursor)
{
    size_t length = strnlen((const char *)cursor->at, cursor_left(cursor));
    const uint8_t *bytes = cursor_take(cursor, length + 1);
    return bytes ? (const char *)bytes : "";
}
