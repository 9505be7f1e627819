/* A line of a call stack that the page shows whole. */
#pragma once

#include "view/view.h"

void stack_frame_append(GString *json, const struct view_frame *frame);
