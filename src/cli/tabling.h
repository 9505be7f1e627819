/* The options of the commands that print a plain table: reading them, and acting on them. */
#pragma once

#include "cli/arguments.h"
#include "cli/destination.h"
#include "view/table.h"

struct tabling {
    struct machine *machine;
    GPtrArray *words; /* the operands and each -p, which are argv's */
    enum table_format format;
    size_t limit; /* as in struct output */
    bool is_sorted;
    struct table_order order;
    struct destination *destination;
};

/* `columns` are those that --sort may name, if the command has that option. */
struct tabling *tabling_new(const struct arguments *arguments, const struct table_column *columns,
                            GError **error);
/* The same without a machine. */
struct tabling *tabling_read(const struct arguments *arguments, const struct table_column *columns,
                             GError **error);
void tabling_free(struct tabling *tabling);
DEFINE_OWNED(tabling)

/* Sorts and writes. The caller may add to the output, and then finishes the destination. */
struct output *tabling_write(const struct tabling *tabling, struct table *table);

/* The one process that the words mean, or -1. */
int tabling_choose_process(const struct tabling *tabling, GError **error);
