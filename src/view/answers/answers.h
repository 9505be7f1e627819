/*
 * answers/ is all that the page can ask about recordings. The server sends these answers, and the
 * html format embeds them, so the page itself neither counts nor classifies. Adding one takes a
 * file and a row in answers.c.
 */
#pragma once

#include "base/parameters.h"
#include "view/output.h"
#include "view/query.h"

/*
 * Recordings that are shown as one, with the views of them that were asked for lately. It counts
 * its references, and any thread may use it.
 */
struct subject;

/* Takes a reference to the array of struct recording. */
struct subject *subject_new(GPtrArray *recordings);
struct subject *subject_ref(struct subject *subject);
/* Drops a reference. */
void subject_free(struct subject *subject);
DEFINE_OWNED(subject)

const GPtrArray *subject_recordings(const struct subject *subject);

struct question {
    struct subject *subject;
    /*
     * The view options of `report`, by their long names, and those of the answer. The caller has
     * looked up the two that name other things: `base`, and `rules`.
     */
    const struct parameters *parameters;
    struct subject *base;      /* or NULL; `base_snapshot` and `base_at` choose its moment */
    const struct rules *rules; /* or NULL; two with one name are equal */
    bool may_read_sources;     /* the recordings come from here, and not from a request */
};

/* Fills a query that borrows from the question. The caller clears its filter, whatever happens. */
gboolean question_read_query(const struct question *question, struct query *query, GError **error);

/* It appends to the output's text. A parameter that makes no sense is an ERROR_USAGE. */
typedef gboolean answer_writer(const struct question *question, struct output *output,
                               GError **error);

struct answer {
    const char *name;
    answer_writer *write;
    const char *media_type; /* NULL for JSON */
};

/* It ends with a row whose name is NULL. */
extern const struct answer answers[];
