#include "import/heaps/rows.h"

struct recording *heap_recording_new(const char *recorder)
{
    struct recording *recording = recording_new(recorder);
    recording->start_time = 0;
    recording_add_nameless_image(recording);
    return recording;
}

GArray *heap_rows_new(void)
{
    return g_array_new(FALSE, TRUE, sizeof(struct heap_row));
}

void heap_rows_store(const GArray *rows, const char *name, unsigned figures,
                     const struct heap_target *target)
{
    static const char *const names[FIGURE_COUNT] = {"live",        "live_count", "allocated",
                                                    "allocations", "resident",   "peak"};
    const struct heap_row *row = (const struct heap_row *)rows->data;
    struct profile profile = profile_make(name, 0, target->snapshot, target->tree);
    struct column_writer writer = {0};
    int64_t previous = 0;
    for (size_t i = 0; i < rows->len; i++) {
        column_writer_add(&writer, target->leaves[row[i].node] - previous);
        previous = target->leaves[row[i].node];
    }
    profile.nodes = column_writer_finish(&writer);
    for (enum heap_figure figure = 0; figure < FIGURE_COUNT; figure++) {
        if (!(figures & 1U << figure))
            continue;
        for (size_t i = 0; i < rows->len; i++)
            column_writer_add(&writer, row[i].figures[figure]);
        profile_add_metric(&profile, metric_find(names[figure]), column_writer_finish(&writer));
    }
    recording_add_profile(target->recording, profile);
}
