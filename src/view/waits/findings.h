/* What held a native program up: its waits by topic, and its locks, files and sockets ranked. */
#pragma once

#include "view/waits/site_text.h"
#include "view/waits/subjects.h"

enum {
    /* Less than this part of the whole gets no line. Locks and I/O get a list with less. */
    WAIT_SMALL_PART = 20
};

/* Idle waits and those of parents have none. */
extern const struct wait_heading {
    const char *label, *meaning;
    const char *brief; /* in the line of the smaller ones */
} wait_headings[TOPIC_COUNT];

struct wait_finding {
    enum wait_topic topic;
    int64_t delay, count; /* the count is unknown in a sampled recording */
    const char *profile;  /* the one that has most of the delay */
    GArray *sites;        /* of struct ranked_wait, the longest delay first */
    GPtrArray *subjects;  /* of struct ranked_subject, likewise; only of locks and I/O */
};

/* It borrows from the recordings. */
struct wait_findings {
    struct wait_finding topics[TOPIC_COUNT];
    /* All of those, by how well they explain why the program took its time. */
    const struct wait_finding *order[TOPIC_COUNT];
    bool is_exact;
    bool is_busy; /* it ran, or got through waits for locks and I/O, for a fair part of the time */
    size_t processes;
    bool has_more_processes; /* some were added up, and have no pid */
    int64_t duration, threads, running;
    GArray *notes;       /* of struct view_note */
    GPtrArray *rankings; /* which own the frames and texts of the rest */
};

/* `recordings` holds struct recording, made by `waits`. */
struct wait_findings *wait_findings_new(const GPtrArray *recordings, GError **error);
void wait_findings_free(struct wait_findings *findings);
DEFINE_OWNED(wait_findings)

/* An overview gives such a finding's total, and no list. */
static inline bool wait_finding_is_small(const struct wait_findings *findings,
                                         const struct wait_finding *finding)
{
    return finding->delay <
           findings->order[0]->delay / (finding->subjects ? WAIT_SMALLEST_PART : WAIT_SMALL_PART);
}
