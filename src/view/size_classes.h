/* The classes of the profile `sizes`. */
#pragma once

#include "view/view.h"

/* The nodes that have calls, the smallest blocks first. The view has both metrics, calls first. */
GArray *size_classes_list(const struct view *sizes);
