/* Frames as answers give them, and as questions name them. */
#pragma once

#include "view/answers/answers.h"

/* Opens an object with the frame's name, kind, file, line and module. */
void frame_open_json(GString *text, const struct view_frame *frame);

/* For each frame, whether the parameter `function` names it. Free with g_free. */
bool *frames_mark_named(const struct question *question, const struct view *view, GError **error);
