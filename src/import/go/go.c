#include "import/go/go.h"

#include "base/error.h"
#include "import/go/formats.h"
#include "import/scan.h"

enum {
    FIRST_NEW_VERSION = 22,
};

/* A release that changed nothing writes the number of the format before it. */
static const unsigned versions[] = {5, 7, 8, 9, 10, 11, 19, 21, 22, 23, 25, 26};

static const char prefix[] = "go 1.";

/* The header is like "go 1.22 trace", with NULs to fill it. One that is cut short counts too. */
static bool read_version(struct span head, uint64_t *version)
{
    static const char suffix[] = " trace";
    if (!scan_starts(head, prefix))
        return false;
    head.at += strlen(prefix);
    bool has_number = span_take_number(&head, 10, version);
    return !span_length(head) ||
           (has_number && memcmp(head.at, suffix, MIN(span_length(head), sizeof suffix)) == 0);
}

bool import_go_recognise(struct span head)
{
    uint64_t version;
    return read_version(head, &version);
}

static gboolean check_header(struct span header, uint64_t *version, GError **error)
{
    if (span_length(header) < GO_HEADER_SIZE || !read_version(header, version))
        return fail(error, ERROR_FAILED, "the Go trace is cut short at byte %zu, within its header",
                    span_length(header));
    for (size_t i = 0; i < G_N_ELEMENTS(versions); i++)
        if (versions[i] == *version)
            return TRUE;
    return fail(error, ERROR_FAILED,
                "the trace has the format of Go 1.%" G_GUINT64_FORMAT
                ", which is unknown here; proclens reads those of Go 1.%u to 1.%u",
                *version, versions[0], versions[G_N_ELEMENTS(versions) - 1]);
}

struct recording *import_go(struct input *input, const struct import_options *options,
                            GError **error)
{
    uint64_t version = 0;
    if (!check_header(input_peek(input, GO_HEADER_SIZE), &version, error))
        return NULL;
    input_skip(input, GO_HEADER_SIZE);
    OWNED(go_accounting) accounting = go_accounting_new(options);
    if (version >= FIRST_NEW_VERSION)
        go_new_read(input, (unsigned)version, accounting);
    else if (!go_old_read(input, (unsigned)version, options, accounting, error))
        return NULL;
    return go_accounting_finish(g_steal_pointer(&accounting));
}
