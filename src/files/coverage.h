/* Which directories were read in full. Only the disk knows what else is in them. */
#pragma once

#include "files/history.h"

/* Sets PATH_READ_IN_FULL in `facts`, which has an entry for each path and is otherwise final. */
void coverage_mark(struct history *history, struct path_facts *facts);
