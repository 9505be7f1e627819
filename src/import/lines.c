#include "import/lines.h"

#include "base/error.h"
#include "import/scan.h"

enum {
    LONGEST_LINE = 16 << 20
};

gboolean lines_read(struct input *input, line_reader *read, void *context,
                    struct recording *recording, GError **error)
{
    size_t understood = 0;
    for (struct span line; input_take_line(input, &line); understood += line.at < line.end) {
        size_t number = input_line_number(input);
        if (span_length(line) > LONGEST_LINE)
            return fail(error, ERROR_FAILED, "line %zu is longer than 16 MiB", number);
        const char *expected = span_length(line) ? read(context, line) : NULL;
        if (!expected)
            continue;
        if (!understood || span_length(input_peek(input, 1)))
            return fail(error, ERROR_FAILED, "line %zu: expected %s", number, expected);
        recording_add_note(recording, NOTE_INCOMPLETE, NO_IMAGE, "%s is cut short in line %zu",
                           input_name(input), number);
        break;
    }
    return TRUE;
}

bool lines_take_filled(struct span *text, struct span *line)
{
    while (span_take_line(text, line)) {
        span_skip_blanks(line);
        scan_trim_end(line);
        if (span_length(*line))
            return true;
    }
    return false;
}
