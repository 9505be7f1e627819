#include "view/chart.h"

#include <math.h>

#include "base/text.h"
#include "view/rows.h"
#include "view/size_classes.h"
#include "view/style.h"

enum {
    EIGHTHS = 8,
    HEIGHT = 3,
    MOST_COLUMNS = 100,
    USUAL_COLUMNS = 66,
    AXIS_WIDTH = 13,
    CELL_WIDTH = 11,
};

static size_t chart_columns(const struct output *output)
{
    return output->width ? MIN(style_room(output, AXIS_WIDTH + 1), MOST_COLUMNS) : USUAL_COLUMNS;
}

/* The eighths of one of a bar's cells that are filled. Anything above 0 is visible. */
static int fill(double share, int cells, int cell)
{
    double eighths = share > 0 ? MAX(round(share * cells * EIGHTHS), 1) - cell * EIGHTHS : 0;
    return (int)CLAMP(eighths, 0, EIGHTHS);
}

/* The block for `row`, counted from the bottom, of an upright bar. */
static const char *block(double share, int rows, int row)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    return blocks[fill(share, rows, row)];
}

struct step {
    int64_t time;
    double change;
};

static gboolean add_steps(GArray *steps, const struct recording *recording,
                          const struct timeline *timeline, GError **error)
{
    g_autofree int64_t *times = column_unpack(&timeline->times, error);
    g_autofree int64_t *totals = times ? column_unpack(&timeline->totals, error) : NULL;
    if (!totals)
        return fail_in(recording, error);
    double level = 0;
    int64_t end = image_end(recording, timeline->image);
    for (size_t i = 0; i < MIN(timeline->times.count, timeline->totals.count); i++) {
        g_array_append_vals(steps, &(struct step){MIN(times[i], end), (double)totals[i] - level},
                            1);
        level = (double)totals[i];
    }
    g_array_append_vals(steps, &(struct step){end, -level}, 1);
    return TRUE;
}

static int compare_steps(const void *left, const void *right)
{
    const struct step *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

/* Fills each column with the highest level in its span of time. */
static void find_levels(GArray *steps, int64_t duration, double *levels, size_t columns)
{
    g_array_sort(steps, compare_steps);
    const struct step *step = (const struct step *)steps->data;
    double level = 0;
    for (size_t column = 0, i = 0; column < columns; column++) {
        double end = (double)duration * (double)(column + 1) / (double)columns;
        levels[column] = level;
        for (; i < steps->len && (double)step[i].time <= end; i++) {
            level += step[i].change;
            levels[column] = MAX(levels[column], level);
        }
    }
}

static void print_axis(struct output *output, size_t columns, int64_t duration)
{
    struct unit_text end =
        duration ? unit_format(UNIT_NANOSECONDS, duration) : (struct unit_text){"last"};
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t i = text_width(end.text) + 1; i < columns; i++)
        g_string_append(line, "─");
    style_print(output, STYLE_FAINT, "%11s └%s %s", "", line->str, end.text);
    g_string_append_c(output->text, '\n');
}

static void print_levels(struct output *output, const double *levels, size_t columns,
                         const struct metric *metric, int64_t duration)
{
    double highest = 0;
    for (size_t column = 0; column < columns; column++)
        highest = MAX(highest, levels[column]);
    if (highest <= 0 || highest >= (double)INT64_MAX)
        return;
    struct unit_text top = unit_format(metric->unit, (int64_t)highest);
    g_string_append_c(output->text, '\n');
    for (int row = HEIGHT - 1; row >= 0; row--) {
        g_autoptr(GString) bars = g_string_new(NULL);
        for (size_t column = 0; column < columns; column++)
            g_string_append(bars, block(levels[column] / highest, HEIGHT, row));
        const char *label = row == HEIGHT - 1 ? top.text : row == HEIGHT / 2 ? metric->name : "";
        style_print(output, STYLE_FAINT, "%11s │", label);
        style_print(output, STYLE_ACCENT, "%s", g_strchomp(bars->str));
        g_string_append_c(output->text, '\n');
    }
    print_axis(output, columns, duration);
}

gboolean chart_timeline(struct output *output, const struct recording *recording,
                        const char *profile, const struct metric *metric, GError **error)
{
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(struct step));
    for (size_t i = 0; i < recording->timelines->len; i++) {
        const struct timeline *timeline = &g_array_index(recording->timelines, struct timeline, i);
        if (g_str_equal(timeline->profile, profile) &&
            g_str_equal(timeline->metric, metric->name) &&
            !add_steps(steps, recording, timeline, error))
            return FALSE;
    }
    size_t columns = chart_columns(output);
    double levels[MOST_COLUMNS];
    find_levels(steps, recording->duration, levels, columns);
    /* A run that ended before it was looked at twice has no shape to show. */
    if (steps->len <= 3 * recording->images->len && steps->len < columns / 4)
        return TRUE;
    print_levels(output, levels, columns, metric, recording->duration);
    return TRUE;
}

void chart_series(struct output *output, const struct view_snapshot *snapshots,
                  const int64_t *values, size_t count, const struct metric *metric)
{
    size_t columns = chart_columns(output);
    if (count < columns)
        columns -= columns % count;
    double levels[MOST_COLUMNS];
    for (size_t column = 0; column < columns; column++)
        levels[column] = (double)view_magnitude(values[((column + 1) * count - 1) / columns]);
    print_levels(output, levels, columns, metric,
                 metric_difference(snapshots[count - 1].time, snapshots[0].time));
}

size_t chart_sparkline(struct output *output, const struct view *view, uint32_t node, size_t width)
{
    size_t count = view->snapshot_count, columns = MIN(count, width);
    int64_t highest = 1;
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, view_series(view, i)->total[node]);
    g_autoptr(GString) bars = g_string_new(NULL);
    for (size_t column = 0; column < columns; column++) {
        int64_t value = view_series(view, ((column + 1) * count - 1) / columns)->total[node];
        g_string_append(bars, block((double)value / (double)highest, 1, 0));
    }
    style_print(output, STYLE_ACCENT, "%s", bars->str);
    return columns;
}

void chart_bar(struct output *output, int64_t part, int64_t whole, size_t width)
{
    static const char *const blocks[] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    g_autoptr(GString) bar = g_string_new(NULL);
    for (int cell = 0; cell < (int)width; cell++)
        g_string_append(bar, blocks[fill((double)part / (double)MAX(whole, 1), (int)width, cell)]);
    style_print(output, STYLE_ACCENT, "%s", bar->str);
}

/* Neighbouring classes share a column. Each is named for its upper bound, so the last names all. */
struct histogram {
    const struct view *sizes;
    const uint32_t *classes;
    size_t class_count, column_count;
};

static size_t first_class(const struct histogram *histogram, size_t column)
{
    return column * histogram->class_count / histogram->column_count;
}

static void print_bounds(struct output *output, const struct histogram *histogram)
{
    style_print(output, STYLE_STRONG, "\n%11s", "Block sizes");
    for (size_t column = 0; column < histogram->column_count; column++) {
        uint32_t last = histogram->classes[first_class(histogram, column + 1) - 1];
        g_autoptr(GString) label = g_string_new(NULL);
        text_append_terminal(label, view_frame_of(histogram->sizes, last)->name);
        g_string_replace(label, "up to ", "≤", 1);
        text_elide_end(label, CELL_WIDTH - 1);
        style_print(output, STYLE_PLAIN, "%*s%s", CELL_WIDTH - (int)text_width(label->str), "",
                    label->str);
    }
    g_string_append_c(output->text, '\n');
}

static void print_shares(struct output *output, const struct histogram *histogram,
                         const struct view_metric *metric, const char *label)
{
    style_print(output, STYLE_PLAIN, "%11s", label);
    for (size_t column = 0; column < histogram->column_count; column++) {
        int64_t sum = 0;
        for (size_t i = first_class(histogram, column); i < first_class(histogram, column + 1); i++)
            sum = metric_add(sum, metric->self[histogram->classes[i]]);
        style_print(output, STYLE_PLAIN, "%*s", CELL_WIDTH - 2,
                    style_share(sum, metric->total[0]).text);
        style_print(output, STYLE_ACCENT, " %s",
                    block((double)sum / (double)MAX(metric->total[0], 1), 1, 0));
    }
    g_string_append_c(output->text, '\n');
}

void chart_sizes(struct output *output, const struct view *sizes)
{
    g_autoptr(GArray) classes = size_classes_list(sizes);
    if (!classes->len)
        return;
    size_t cells = CLAMP(chart_columns(output) / CELL_WIDTH, 1, classes->len);
    struct histogram histogram = {sizes, (const uint32_t *)classes->data, classes->len, cells};
    print_bounds(output, &histogram);
    print_shares(output, &histogram, &sizes->metrics[0], "calls");
    print_shares(output, &histogram, &sizes->metrics[1], "bytes");
}
