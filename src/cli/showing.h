/*
 * The view options, for every command that takes them: reading them, and acting on them.
 *
 *     OWNED(showing) showing = showing_for_recorder(arguments, "snapshot", error);
 *     ... record, and save to showing->recording_path ...
 *     return showing_present_one(showing, recording, error);
 */
#pragma once

#include "cli/arguments.h"
#include "cli/budget.h"
#include "cli/destination.h"
#include "cli/importing.h"
#include "view/format.h"
#include "view/options.h"
#include "view/rules.h"
#include "view/table.h"

struct showing {
    struct parameters *options; /* from which the query borrows */
    struct query query;
    const struct format *format; /* NULL if no option asks for a particular view */
    bool wants_undeclared;       /* in place of the view */
    bool wants_lives;            /* likewise, in `table_format` */
    bool wants_threads;          /* those lives are of threads, not of goroutines */
    enum table_format table_format;
    size_t limit;
    struct budget budget;
    const char *recording_path;      /* -o, unless that names the view; else NULL */
    struct destination *destination; /* the view's file, or stdout */
    struct rules *rules;
    struct import_options importing;
    GPtrArray *base; /* the recording that --base names, or NULL */
};

/*
 * Both check all that can be checked yet, read the base, and find out whether the view can be
 * written. The first is for a command that is about to record, the second for one that reads the
 * files that its operands name.
 */
struct showing *showing_for_recorder(const struct arguments *arguments, const char *recorder,
                                     GError **error);
struct showing *showing_for_files(const struct arguments *arguments, GError **error);
void showing_free(struct showing *showing);
DEFINE_OWNED(showing)

/*
 * Writes the view, or else the overview, and returns the command's exit status. An overview ends
 * with a command to run next if each recording has its `source`.
 */
int showing_present(struct showing *showing, const GPtrArray *recordings, GError **error);
int showing_present_one(struct showing *showing, struct recording *recording, GError **error);

/* The steps of showing_present, for a command that shows both a view and the overview. */

/* `recordings` has to outlive the view. */
struct view *showing_build_view(struct showing *showing, const GPtrArray *recordings,
                                GError **error);
/* Writes and finishes. What the format has no room to say about the view goes to stderr. */
gboolean showing_write_view(const struct showing *showing, const struct view *view,
                            struct destination *destination, GError **error);
gboolean showing_write_overview(const struct showing *showing, const GPtrArray *recordings,
                                struct destination *destination, GError **error);
