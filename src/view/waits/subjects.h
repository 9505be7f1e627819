/* The locks, files and sockets that a native program waited for. */
#pragma once

#include "view/waits/ranking.h"

/* A lock, or one call on a file or socket. A lock without a name is one for each site. */
struct ranked_subject {
    struct ranked_wait sum; /* with the verdict of its largest site */
    /* Of struct ranked_wait, the longest delay first. Holders are the sites that ended the waits:
       only locks have them, and only in an exact recording. */
    GArray *waiters, *holders;
};

/*
 * An array that owns them, the longest delay first. `sites` has struct ranked_wait of one topic,
 * in that order too. `handover` is a view of that profile, or NULL.
 */
GPtrArray *ranked_subjects_new(const GArray *sites, const struct view *handover);
