#include "view/output.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"

bool output_flush(struct output *output)
{
    if (!output->file)
        return true;
    GString *text = output->text;
    if (!output->failure &&
        (fwrite(text->str, 1, text->len, output->file) != text->len || fflush(output->file) != 0))
        output->failure = errno ? errno : EIO;
    output->written += text->len;
    progress_report(output->progress, "writing, in MiB", output->written >> 20, 0);
    g_string_truncate(text, 0);
    return !output->failure;
}

void output_warn(struct output *output, const char *format, ...)
{
    if (!output->warnings)
        output->warnings = g_ptr_array_new_with_free_func(g_free);
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(output->warnings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void output_append_path(struct output *output, const char *path, char ending)
{
    bool would_split = ending && strchr(path, ending);
    if (would_split)
        output_warn(output, "%s has a newline in its name, and is escaped: -0 keeps it", path);
    if (would_split || output->is_terminal)
        text_append_terminal(output->text, path);
    else
        g_string_append(output->text, path);
    g_string_append_c(output->text, ending);
}
