/*
 * An overview as the page shows it: figures, remarks and small tables, whose rows lead to other
 * views. Each recorder fills one from the same analysis as its overview in the terminal.
 */
#pragma once

#include "view/query.h"

enum {
    DIGEST_MOST_COLUMNS = 8,
    DIGEST_ROWS = 6,
    DIGEST_NAME_WIDTH = 90, /* a longer name of code loses its template arguments and scopes */
};

struct digest {
    /* The items of three JSON arrays. */
    GString *figures, *remarks, *sections;
    /* A section is written with its first row. */
    GString *opening;
    size_t column_count;
    GPtrArray *frames; /* those of the rows since digest_advise */
};

struct digest *digest_new(void);
void digest_free(struct digest *digest);
DEFINE_OWNED(digest)

void digest_append(GString *json, const struct digest *digest);

void digest_add_figure(struct digest *digest, enum unit unit, int64_t value, const char *meaning);
void digest_add_remark(struct digest *digest, const char *label, const char *text);
/* Says how to get symbols, if rows lack them. Their frames have to be alive still. */
void digest_advise(struct digest *digest);

struct digest_column {
    const char *heading;
    enum unit unit;
    bool is_change;
};

struct digest_section {
    const char *title, *remark;
    bool is_alarm;
    /* Where its rows lead. Without a view they lead nowhere. */
    const char *view, *profile, *metric;
    uint32_t base_snapshot;
    int64_t whole; /* of which the first column has shares; or 0 */
    struct digest_column columns[DIGEST_MOST_COLUMNS];
};

/* A section that gets no row is left out. */
void digest_begin(struct digest *digest, const struct digest_section *section);

/* Whatever is 0 or NULL is left out. Texts are untrusted. */
struct digest_row {
    const char *lead;               /* before the name, such as "held by" */
    const struct view_frame *frame; /* gives the place, and by default the name and the focus */
    const char *name, *detail;
    size_t depth;
    bool is_rest;
    int64_t values[DIGEST_MOST_COLUMNS];
    /* What the row's link keeps: a frame by its name, or the paths from one on. */
    const char *focus, *below;
    int32_t process, thread;
    const char *profile; /* in place of the section's */
    /* The values of a node along the series of a view. */
    const struct view *series;
    uint32_t node;
    const char *pace; /* of its growth */
};

void digest_add(struct digest *digest, const struct digest_row *row);

typedef gboolean digest_filler(struct digest *digest, const struct query *query, GError **error);

digest_filler heap_digest, snapshot_digest, pages_digest, maps_digest;
digest_filler waits_digest, go_digest, files_digest, dump_digest, archive_digest;
