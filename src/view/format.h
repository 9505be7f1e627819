/* The formats in which a view can be written. Adding one takes a file and a row in format.c. */
#pragma once

#include "view/files/options.h"
#include "view/output.h"
#include "view/view.h"

/* The caller flushes the output and reports a failed write. `error` is for any other failure. */
typedef gboolean view_writer(const struct view *view, struct output *output, GError **error);

struct format {
    const char *name;
    const char *meaning;
    view_writer *write;
    const char *suffixes[4]; /* of file names that imply this format, such as ".svg" */
    bool all_metrics;        /* its view has every metric of the profile */
    bool by_address;         /* its view is VIEW_BY_ADDRESS */
    bool binary;             /* it must not go to a terminal */
    bool is_private;         /* it has the content of files, which others may not be able to read */
    bool shows_notes;        /* otherwise the caller has to tell the user about them */
    bool has_series;         /* it gives each bucket a value for each snapshot */
    bool dumps_heap;         /* it writes live stacks and blocks as they were recorded */
    bool is_page;            /* it has every view, and takes only the options that the page has */
    bool has_rows;           /* which the output's limit can cut short */
    bool only_files;         /* it is for the file profiles alone */
    bool all_profiles;       /* by default it shows every file profile */
    enum path_shape path_shape;
};

/* The default is first. It ends with a row whose name is NULL. */
extern const struct format formats[];

/* Fails with ERROR_USAGE. */
const struct format *format_find(const char *name, GError **error);
/* The format that a file's name implies, or NULL. */
const struct format *format_for_path(const char *path);

/* Whether a recorder takes such a name for that of its view: nobody wants a recording there. */
static inline bool format_claims_output(const struct format *format)
{
    return format && (format->is_page || (format->only_files && format->binary));
}

/* A heap with all its metrics, under the sample types of Go's heap profile. One is `first_shown`.
 */
void pprof_write_as_go_heap(const struct view *view, const char *first_shown,
                            struct output *output);

view_writer top_write, tree_write, json_write, csv_write, folded_write, pprof_write, flame_write,
    graph_write, heap_dump_write, html_write;

/* What `top` and `tree` become for a view of buckets. */
view_writer buckets_write;

/* What `top` and `csv` become for a file profile, and the formats that only those have. */
view_writer file_top_write, file_csv_write;
view_writer paths_write, accesses_write, depfile_write, tar_write, tar_gzip_write, trace_write,
    trace_inputs_write;

/* A comma and a number, which is left out if it is unknown. */
void csv_append_number(GString *text, int64_t value);
