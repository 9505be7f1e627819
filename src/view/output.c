#include "view/output.h"

#include <errno.h>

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
