/*
 * What a recording stores, as tables that both the encoder and the decoder follow. To store more,
 * add a row to schema.c and to docs/format.md. The numbers in those rows are never reused.
 */
#pragma once

#include <stdbool.h>

#include "profile/recording.h"

enum list_id {
    LIST_NONE = 0,
    LIST_HEADER = 1,
    LIST_STRINGS = 2,
    LIST_MODULES = 3,
    LIST_FRAMES = 4,
    LIST_IMAGES = 5,
    LIST_SNAPSHOTS = 6,
    LIST_TREES = 7,
    LIST_PROFILES = 8,
    LIST_TIMELINES = 9,
    LIST_NOTES = 10,
    LIST_MAPPING_TABLES = 11,
    LIST_BLOCK_TABLES = 12,
    LIST_MODULE_PLACES = 13,
    LIST_ACCESS_TABLES = 14,
    LIST_GOROUTINE_GROUPS = 15,
    LIST_THREAD_LIVES = 16,
    LIST_COUNT,
};

enum field_type {
    FIELD_INTEGER, /* of 4 or 8 bytes */
    FIELD_STEP,    /* the same, stored as the difference from the entry before */
    FIELD_EARLIER, /* 0, or the index of an earlier entry of this list */
    FIELD_TEXT,
    FIELD_TEXTS, /* an array that ends with NULL */
    FIELD_COLUMN,
    FIELD_ENTRIES, /* a GArray, which the layout's `init` makes */
};

struct field {
    unsigned id;
    const char *name;
    enum field_type type;
    size_t offset, size;
    bool optional;               /* empty text is NULL; an index may be UINT32_MAX */
    unsigned choices;            /* of an enum; else 0 */
    enum list_id index_of;       /* the list that an integer points into */
    const struct layout *layout; /* of FIELD_ENTRIES */
};

struct layout {
    const char *name; /* of one entry, for messages */
    size_t size;
    const struct field *fields;               /* by rising id; ends with id 0 */
    void (*init)(void *entry);                /* NULL if zeros will do */
    bool (*is_consistent)(const void *entry); /* NULL if the fields are independent */
};

struct list {
    struct layout layout;
    size_t offset;  /* of its array in struct recording */
    size_t implied; /* entries that every recording starts with, and that are not stored */
    bool changes;   /* whether an entry may be stored again */
};

extern const struct list lists[LIST_COUNT];

struct entries {
    char *first;
    size_t count;
};

/* The header is a list whose one entry is the recording itself. */
struct entries list_entries(const struct recording *recording, enum list_id id);

static inline GArray *list_array(const struct recording *recording, enum list_id id)
{
    return G_STRUCT_MEMBER(GArray *, recording, lists[id].offset);
}

/* Integers of 4 bytes are widened with their sign, so that NO_IMAGE is stored as -1. */
static inline int64_t field_integer(const struct field *field, const void *entry)
{
    return field->size == sizeof(int32_t) ? G_STRUCT_MEMBER(int32_t, entry, field->offset)
                                          : G_STRUCT_MEMBER(int64_t, entry, field->offset);
}

/* Checks every enum and index, and each layout's own rule. */
gboolean schema_check(const struct recording *recording, GError **error);
