/* The view options, for every command that takes them: reading them, and acting on them. */
#pragma once

#include "cli/destination.h"
#include "cli/options.h"
#include "view/format.h"
#include "view/query.h"

struct showing {
    struct query query;          /* the caller gives it its recordings */
    const struct format *format; /* NULL if no option asks for a particular view */
    size_t limit;
    const char *budget_text; /* of --fail-above, or NULL */
    int64_t budget;
};

/* Checks all that can be checked without a recording. `implied` stands in for a missing --format.
 */
struct showing *showing_new(const struct arguments *arguments, const struct format *implied,
                            GError **error);
void showing_free(struct showing *showing);
DEFINE_OWNED(showing)

/* Reads --fail-above, once its unit is known. */
gboolean showing_read_budget(struct showing *showing, enum unit unit, GError **error);

/* As destination_open, but it refuses a terminal for a binary format. */
struct destination *showing_open(const struct showing *showing, const char *path,
                                 const GPtrArray *inputs, GError **error);

/* Writes and finishes. What the format has no room to say about the view goes to stderr. */
gboolean showing_write_view(const struct showing *showing, const struct view *view,
                            struct destination *destination, GError **error);
gboolean showing_write_overview(const struct showing *showing, struct destination *destination,
                                GError **error);

/* 0, or STATUS_OVER_BUDGET with a line on stderr. A total that is unknown is an error. */
int showing_judge(const struct showing *showing, const struct view *view, GError **error);

/* Reads a snapshot's number, which starts at 1. */
gboolean parse_snapshot(const char *text, uint32_t *snapshot, GError **error);
