#include "view/waits/life_table.h"

#include "profile/metric.h"

/* A share that rounds to nothing passes for unknown, so that a column of them is dropped first. */
static struct cell share_cell(int64_t time, int64_t life, char *text, size_t size)
{
    double percent = life > 0 && time <= life ? 100 * (double)time / (double)life : 0;
    if (percent < 0.5)
        return (struct cell){METRIC_UNKNOWN, "-"};
    g_snprintf(text, size, "%.0f%%", percent);
    return (struct cell){(int64_t)(10 * percent), text};
}

void life_table_add_row(struct table *table, struct cell *row, size_t life,
                        const int64_t times[ACTIVITY_COUNT])
{
    char shares[ACTIVITY_COUNT][8];
    for (size_t i = 0; i < ACTIVITY_COUNT; i++)
        row[life].number = metric_add(row[life].number, times[i]);
    for (size_t i = 0, column = life + 1; i < ACTIVITY_COUNT; i++) {
        if (g_strcmp0(table->columns[column].name, activity_names[i]) != 0)
            continue;
        row[column++].number = times[i];
        row[column++] = share_cell(times[i], row[life].number, shares[i], sizeof shares[i]);
    }
    table_add_row(table, row);
}
