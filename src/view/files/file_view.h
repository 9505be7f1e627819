/* A file set as a view: a tree of path components. */
#pragma once

#include "view/selection.h"

/* For a selection whose profile is a file profile. */
struct view *file_view_new(struct selection *selection, GError **error);
