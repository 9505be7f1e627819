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
    const struct rules *rules; /* or NULL */
    bool may_read_sources;     /* the recordings come from here, and not from a request */
};

/* Fills a query that borrows from the question. The caller clears its filter, whatever happens. */
gboolean question_read_query(const struct question *question, struct query *query, GError **error);

/* What an answer needs of its view, beyond what the question says. */
struct view_needs {
    bool by_line;
    /* These three as in struct query. Of the other metrics, only the root has a total. */
    bool all_metrics, follows_timelines;
    size_t series_length;
    enum path_shape shape; /* of a file profile */
};

/* A view from the cache. It lasts while it is held. The thread that took it has to free it. */
struct held_view {
    const struct view *view; /* its query no longer has the rules */
};

/* Builds the view unless it is there, and may wait for its turn. */
struct held_view *question_view(const struct question *question, struct view_needs needs,
                                GError **error);
void held_view_free(struct held_view *held);
DEFINE_OWNED(held_view)

/* Reads a whole number from 1 to `most`. If the parameter is absent, `number` stays. */
gboolean question_read_number(const struct question *question, const char *name, size_t most,
                              size_t *number, GError **error);

/* Whether a parameter has this value. */
static inline bool question_is_about(const struct question *question, const char *name,
                                     const char *value)
{
    return g_strcmp0(parameters_get(question->parameters, name), value) == 0;
}

/* It appends to the output's text. A parameter that makes no sense is an ERROR_USAGE. */
typedef gboolean answer_writer(const struct question *question, struct output *output,
                               GError **error);

/* What a page without a server asks, while it is being listed. */
struct askings;
/* It calls askings_add for each address at which such a page asks for this answer. */
typedef void answer_lister(const struct question *question, struct askings *askings);
/* Takes names and values in turn, and then NULL. */
void askings_add(struct askings *askings, ...) G_GNUC_NULL_TERMINATED;
/* The lister of an answer that is asked without parameters of its own. */
answer_lister askings_add_plain;

struct answer {
    const char *name;
    answer_writer *write;
    const char *media_type;    /* NULL for JSON */
    const char *parameters[6]; /* its own, beside the view options */
    answer_lister *list;       /* NULL if it needs a server */
    /* `list` is called for each profile and metric, which its question and addresses then have. */
    bool for_each_metric;
    bool has_one_view; /* for all metrics of a profile */
    /* It never calls question_view, so the cache keeps its text, and bounds its writers. */
    bool is_kept;
};

/* It ends with a row whose name is NULL. */
extern const struct answer answers[];

/* Fails with ERROR_ABSENT. */
const struct answer *answer_find(const char *name, GError **error);
/* Refuses parameters that the answer does not know, and writes it. */
gboolean answer_write(const struct answer *answer, const struct question *question,
                      struct output *output, GError **error);

struct asking {
    const struct answer *answer;
    char *address;                 /* after `api/recordings/ID`, as the page spells it */
    struct parameters *parameters; /* the question's own, and then those of the address */
};

/* Takes an array of struct asking. `done` of `total` metrics were gone through before. */
typedef void batch_taker(void *context, const GArray *askings, size_t done, size_t total);

/*
 * All that a page without a server asks, in batches that share their views. Those are dropped after
 * each batch. The view options of `question` hold for every answer, and an answer may fail.
 */
void answers_list_askings(const struct question *question, batch_taker *take, void *context);
