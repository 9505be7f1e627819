/* A line of a call stack that the page shows whole. */
#pragma once

#include "view/view.h"

/* A frame is minor if it has no name, or is the system's. */
void stack_frame_append(GString *json, const struct view_frame *frame);
