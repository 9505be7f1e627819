/* How `report` reads its files: a few are kept whole, and many are added up as they come. */
#pragma once

#include "cli/showing.h"

/* The recordings to show. With `recording_path`, the one recording or the merge is saved too. */
GPtrArray *merging_open(const struct showing *showing, char *const *paths, GError **error);
