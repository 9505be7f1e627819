#include "cli/terminal.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"

#define ERASE_LINE "\r\033[K"

enum {
    USUAL_WIDTH = 80,
    /* In microseconds. */
    QUIET_TIME = 400000,
    REDRAW_TIME = 100000,
};

struct progress_line {
    struct progress progress;
    int64_t next_draw; /* 0 before any work */
    bool drawn;
};

size_t terminal_width(int descriptor)
{
    struct winsize size;
    if (ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col)
        return size.ws_col;
    const char *columns = g_getenv("COLUMNS");
    guint64 width;
    if (columns && g_ascii_string_to_unsigned(columns, 10, 1, UINT16_MAX, &width, NULL))
        return width;
    return isatty(descriptor) ? USUAL_WIDTH : 0;
}

static bool understands_escapes(int descriptor)
{
    return isatty(descriptor) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

bool terminal_has_colour(int descriptor)
{
    const char *refusal = g_getenv("NO_COLOR");
    return understands_escapes(descriptor) && !(refusal && *refusal);
}

static void draw(const char *task, size_t done, size_t total)
{
    g_autoptr(GString) text = g_string_new("proclens: ");
    text_append_terminal(text, task);
    if (total)
        g_string_append_printf(text, ": %zu%%", 100 * done / total);
    else if (done)
        g_string_append_printf(text, ": %zu", done);
    text_elide_middle(text, terminal_width(STDERR_FILENO) - 1);
    fprintf(stderr, ERASE_LINE "%s", text->str);
}

static void report(struct progress *progress, const char *task, size_t done, size_t total)
{
    struct progress_line *line = (struct progress_line *)progress;
    int64_t now = g_get_monotonic_time();
    if (!task) {
        if (line->drawn)
            fputs(ERASE_LINE, stderr);
        line->drawn = false;
    } else if (!line->next_draw) {
        line->next_draw = now + QUIET_TIME;
    } else if (now >= line->next_draw) {
        draw(task, done, total);
        line->drawn = true;
        line->next_draw = now + REDRAW_TIME;
    }
}

struct progress *terminal_progress(void)
{
    static struct progress_line line = {.progress = {report}};
    return understands_escapes(STDERR_FILENO) ? &line.progress : NULL;
}

void terminal_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = text_for_terminal(message);
    progress_report(terminal_progress(), NULL, 0, 0);
    fprintf(stderr, "proclens: %s\n", safe);
}
