/* The end of a run: each path goes into its profiles, and the history into a recording. */
#pragma once

#include "files/history.h"

/* Adds the tree of paths, the access table and the profiles. The history is of no use afterwards.
 */
void conclusion_record(struct history *history, struct recording *recording);
