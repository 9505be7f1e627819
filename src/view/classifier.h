/* Puts a query's rows into buckets, in place of merging their paths. */
#pragma once

#include "view/builder.h"
#include "view/rules.h"

/* Rows with the frames of their recording. */
struct classified_rows {
    const struct rows *rows;
    const struct frames *frames;
    const uint8_t *matches; /* from filter_match_frames: a hidden frame counts for nothing */
};

struct classifier {
    /* Gives each row a node of the builder. */
    gboolean (*place)(struct classifier *classifier, struct classified_rows input, uint32_t *nodes,
                      GError **error);
    /* NULL if the builder's view needs nothing more. Else it takes that, and makes another. */
    struct view *(*arrange)(struct classifier *classifier, struct view *placed);
    void (*free)(struct classifier *classifier);
};

struct classifier *rule_classifier_new(struct builder *builder, const struct rule_tree *tree,
                                       struct progress *progress);
struct classifier *heuristic_classifier_new(struct builder *builder,
                                            const struct selection *selection);

static inline void classifier_free(struct classifier *classifier)
{
    classifier->free(classifier);
}
DEFINE_OWNED(classifier)
