/* The notes that bear on a selection. */
#pragma once

#include "view/selection.h"

/* An array of struct view_note, which owns their texts. Hints come last. */
GArray *notes_gather(const struct selection *selection);
