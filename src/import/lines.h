/* What the importers of stacks as text share. */
#pragma once

#include "import/input.h"
#include "profile/recording.h"

/* Gives NULL for a line that it understood, and else what it expected. */
typedef const char *line_reader(void *context, struct span line);

/*
 * Passes on each line that is not blank. A mistake fails with the line's number, but one in the
 * last line only marks the recording as cut short.
 */
gboolean lines_read(struct input *input, line_reader *read, void *context,
                    struct recording *recording, GError **error);

/* The first line that is not blank, without the white space around it. */
bool lines_take_filled(struct span *text, struct span *line);
