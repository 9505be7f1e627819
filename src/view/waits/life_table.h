/* The columns that split a life into activities: in nanoseconds for programs, shares for people. */
#pragma once

#include "profile/goroutines.h"
#include "view/table.h"

#define LIFE_COLUMN                                                                                \
    {                                                                                              \
        "life", "life", .type = CELL_NANOSECONDS                                                   \
    }
/* Two columns. `name` is one of activity_names, whose order the columns keep. */
#define ACTIVITY_COLUMNS(name, order)                                                              \
    {name, NULL, .type = CELL_NANOSECONDS},                                                        \
    {                                                                                              \
        NULL, name, CELL_PERMILLE, .drop_order = (order)                                           \
    }

/* Fills in the cell `life` and those of the activities that follow it, and adds the row. */
void life_table_add_row(struct table *table, struct cell *row, size_t life,
                        const int64_t times[ACTIVITY_COUNT]);
