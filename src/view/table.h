/* Plain tables, for the answers that are no tree: processes, mappings, statistics, capabilities. */
#pragma once

#include <stdint.h>

#include "base/cleanup.h"
#include "view/output.h"

enum cell_type {
    CELL_TEXT,
    CELL_JSON, /* text that is JSON already */
    CELL_BOOLEAN,
    CELL_ID,
    CELL_ADDRESS, /* unsigned, and never unknown */
    /* Amounts, which sort largest first. */
    CELL_COUNT,
    CELL_BYTES,
    CELL_NANOSECONDS,
    CELL_PERMILLE, /* written as a percentage */
};

struct table_column {
    const char *name;    /* in json, csv and --sort; NULL if the column is only for people */
    const char *heading; /* in text; NULL if it is only for programs */
    enum cell_type type;
    uint8_t drop_order; /* on a narrow terminal the highest goes first, and 0 never */
    uint8_t least_width;
    /* Gives up room, down to `least_width`, before any column is dropped. May be NULL. */
    void (*shorten)(GString *text, size_t width);
};

/* Shortens a path's folder before its last part. */
void table_shorten_path(GString *text, size_t width);

/*
 * Unknown is a NULL `text` in the first two types, and METRIC_UNKNOWN in the others. There, a
 * `text` is what people see in place of the number. Text is untrusted.
 */
struct cell {
    int64_t number;
    const char *text;
};

bool cell_is_unknown(enum cell_type type, const struct cell *cell);

struct table {
    const struct table_column *columns;
    size_t column_count;
    GPtrArray *rows; /* of struct cell[column_count] */
    GStringChunk *text;
};

/* `columns` is borrowed, and ends with a row that has neither a name nor a heading. */
struct table *table_new(const struct table_column *columns);
void table_free(struct table *table);
DEFINE_OWNED(table)

/* Copies one cell for each column, and their texts. */
void table_add_row(struct table *table, const struct cell *cells);

struct table_order {
    size_t column;
    bool descending;
};

/* Reads a column's name. `+` before it means rising, `-` falling. Fails with ERROR_USAGE. */
gboolean table_order_parse(const struct table_column *columns, const char *text,
                           struct table_order *order, GError **error);
/* Unknown values come last, and equal ones keep their order. */
void table_sort(struct table *table, struct table_order order);

enum table_format {
    TABLE_TEXT,
    TABLE_JSON,
    TABLE_CSV,
};

/* It ends with NULL. */
extern const char *const table_format_names[];

/* Fails with ERROR_USAGE. */
gboolean table_format_parse(const char *name, enum table_format *format, GError **error);

/* As many rows as the output's limit allows; json is an array of objects. */
void table_write(const struct table *table, enum table_format format, struct output *output);

/*
 * One part of a table that comes in parts: json is one object a line, and only the first part has
 * headings. Text lines up from part to part as long as no cell is wider than `least_width`.
 */
void table_write_part(const struct table *table, enum table_format format, bool is_first,
                      struct output *output);

/* The rows as a JSON array on one line, for a CELL_JSON. */
char *table_as_json(const struct table *table);

/*
 * The same for the page, whose numbers cannot hold an address, so that it gets strings of hex
 * digits. `beside` has more columns for the same rows, or is NULL.
 */
void table_append_answer(GString *json, const struct table *table, const struct table *beside);
void table_append_answer_row(GString *json, const struct table *table, const struct table *beside,
                             size_t index);
