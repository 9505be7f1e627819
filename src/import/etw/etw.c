#include "import/etw/etw.h"

#include <jansson.h>

#include "import/etw/events.h"

/* The places of the cells that every row has. */
struct layout {
    size_t pid, time, data;
};

static const struct layout csv_layout = {9, 16, 19}, json_layout = {2, 5, 6};

enum {
    LONGEST_JSON_ROW = 256 << 10,
};

static bool add_cell(struct etw_event *event, const struct layout *layout, size_t place,
                     struct span cell)
{
    if (scan_take(&cell, "\"") && !scan_take_end(&cell, "\""))
        return false;
    uint64_t number;
    if (place == 0)
        event->name = cell;
    else if (place == 1)
        event->type = cell;
    else if (place == layout->pid)
        scan_take_int(&cell, &event->pid);
    else if (place == layout->time && scan_take_number(&cell, &number) && number <= INT64_MAX)
        event->time = (int64_t)number;
    else if (place >= layout->data && event->data_count < ETW_MOST_DATA)
        event->data[event->data_count++] = cell;
    return true;
}

/* Quotes within a cell are not escaped. Only a command line has any, and it is a second string. */
static struct span take_cell(struct span *row, bool *has_had_string)
{
    span_skip_blanks(row);
    struct span cell = *row;
    if (scan_take(row, "\"")) {
        const char *last = memrchr(row->at, '"', span_length(*row));
        if (*has_had_string && last)
            row->at = last + 1;
        else if (!scan_take_through(row, "\""))
            row->at = row->end;
        *has_had_string = true;
    }
    if (scan_take_through(row, ","))
        cell.end = row->at - 1;
    else
        row->at = row->end;
    scan_trim_end(&cell);
    return cell;
}

static bool parse_row(struct span row, struct etw_event *event)
{
    bool has_had_string = false;
    size_t place = 0;
    while (row.at < row.end)
        if (!add_cell(event, &csv_layout, place++, take_cell(&row, &has_had_string)))
            return false;
    return place >= csv_layout.data;
}

static bool is_heading(struct span row)
{
    span_skip_blanks(&row);
    return scan_take(&row, "Event Name,") && scan_find(row, "Clock-Time");
}

bool import_etw_recognise(struct span head)
{
    for (struct span row; span_take_line(&head, &row);)
        if (is_heading(row))
            return true;
    return false;
}

struct recording *import_etw(struct input *input, const struct import_options *options,
                             GError **error)
{
    OWNED(etw) etw = etw_new(options);
    struct damage damage = {0};
    for (struct span row; input_take_line(input, &row);) {
        struct etw_event event = {0};
        if (row.at < row.end && !is_heading(row) &&
            !(parse_row(row, &event) && etw_apply(etw, &event)))
            damage_add(&damage, input_name(input), input_line_number(input));
    }
    return etw_finish(etw, &damage, error);
}

static bool apply_json_row(struct etw *etw, const json_t *row)
{
    struct etw_event event = {.pid = (int)json_integer_value(json_array_get(row, json_layout.pid))};
    for (size_t place = 0; place < json_array_size(row); place++)
        if (!add_cell(&event, &json_layout, place,
                      scan_of(json_string_value(json_array_get(row, place)) ?: "")))
            return false;
    return json_array_size(row) >= json_layout.data && etw_apply(etw, &event);
}

bool import_etw_json_recognise(struct span head)
{
    return scan_starts(head, "[[\"EventTrace\",");
}

/* Skips white space and one of `marks`, which it returns; else 0. */
static char take_mark(struct input *input, const char *marks)
{
    for (struct span next; next = input_peek(input, 1), next.at < next.end;) {
        char byte = *next.at;
        if (!g_ascii_isspace(byte) && !strchr(marks, byte))
            break;
        input_skip(input, 1);
        if (!g_ascii_isspace(byte))
            return byte;
    }
    return 0;
}

/* The array is one line of any length, so rows are parsed one by one, and counted as lines. */
struct recording *import_etw_json(struct input *input, const struct import_options *options,
                                  GError **error)
{
    OWNED(etw) etw = etw_new(options);
    struct damage damage = {0};
    size_t count = 0;
    char mark = take_mark(input, "[");
    for (; mark && mark != ']'; mark = take_mark(input, ",]")) {
        struct span text = input_peek(input, LONGEST_JSON_ROW);
        json_error_t end;
        json_t *row = json_loadb(text.at, span_length(text), JSON_DISABLE_EOF_CHECK, &end);
        if (!row)
            break;
        count++;
        if (!apply_json_row(etw, row))
            damage_add(&damage, input_name(input), count);
        json_decref(row);
        input_skip(input, (size_t)end.position);
    }
    if (mark != ']')
        damage_add(&damage, input_name(input), count + 1);
    return etw_finish(etw, &damage, error);
}
